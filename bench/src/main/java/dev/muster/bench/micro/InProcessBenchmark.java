package dev.muster.bench.micro;

import static java.util.Objects.requireNonNull;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs each JMH benchmark once a round. All share this process, since a new hub would keep the compiler busy throughout. */
public final class InProcessBenchmark {
    private static final List<String> READS = List.of("authorize", "findPeer", "endpoints");

    private InProcessBenchmark() {}

    public static void run(Report report) throws Exception {
        Race race = new Race();
        for (String read : READS) {
            race.add(read, () -> measure(only("Reads." + read)));
            race.add(read + ", 2 threads", () -> measure(only("Reads." + read).threads(2)));
        }
        for (String owners : List.of("10000", "100000")) {
            race.add(
                    "put and remove among " + owners,
                    () -> measure(only("StoreWrites").param("owners", owners)));
        }
        race.run(4);
        report.table("Nanoseconds for each, over all threads", race, "time");
        report.table("Bytes allocated for each", race, "bytes");
        for (String read : READS) {
            report.atLeast(
                    1.7,
                    read + " on 2 threads, over 1",
                    race.of(read, "time").over(race.of(read + ", 2 threads", "time")));
        }
        report.atMost(
                1.2,
                "Put and remove among 100,000, over 10,000",
                race.of("put and remove among 100000", "time").over(race.of("put and remove among 10000", "time")));
    }

    private static ChainedOptionsBuilder only(String benchmark) {
        return new OptionsBuilder()
                .include(benchmark)
                .forks(0)
                .warmupIterations(1)
                .warmupTime(TimeValue.milliseconds(300))
                .measurementIterations(1)
                .measurementTime(TimeValue.seconds(1))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
    }

    private static Map<String, Double> measure(ChainedOptionsBuilder options) throws RunnerException {
        RunResult result = new Runner(options.build()).runSingle();
        return Map.of(
                "time",
                1e9 / result.getPrimaryResult().getScore(),
                "bytes",
                requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                        .getScore());
    }
}
