package dev.muster.bench;

import static dev.muster.bench.Figures.ratios;
import static dev.muster.bench.Figures.spread;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs the contenders in turn, round after round, so that a change in the machine's speed falls on all alike. */
public final class CallBenchmark {
    private static final int WARM_UP_ROUNDS = 3;
    private static final int ROUNDS = 5;

    private CallBenchmark() {}

    private record Running(Process server, Process client, List<Double> callsPerSecond, List<Double> micros) {
        double measure(String what) throws IOException {
            client.getOutputStream().write((what + "\n").getBytes(UTF_8));
            client.getOutputStream().flush();
            return Double.parseDouble(nextLine(client));
        }
    }

    public static void main(String[] args) throws IOException {
        Map<String, Running> all = new LinkedHashMap<>();
        for (String name : Contender.all().keySet()) {
            Process server = start(name);
            all.put(name, new Running(server, start(name, nextLine(server)), new ArrayList<>(), new ArrayList<>()));
        }
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            System.err.println(round < 0 ? "warming up" : "round " + (round + 1) + " of " + ROUNDS);
            for (Running contender : all.values()) {
                double callsPerSecond = contender.measure("throughput");
                double micros = contender.measure("latency");
                if (round >= 0) {
                    contender.callsPerSecond().add(callsPerSecond);
                    contender.micros().add(micros);
                }
            }
        }
        report(all);
    }

    private static void report(Map<String, Running> all) {
        System.out.printf(
                "64-byte calls over loopback TCP; Java %s, %d cores, grpc-java %s; median (range) of %d rounds%n",
                Runtime.version().feature(),
                Runtime.getRuntime().availableProcessors(),
                io.grpc.ManagedChannel.class.getPackage().getImplementationVersion(),
                ROUNDS);
        System.out.printf("%-14s %-32s %s%n", "", "calls/s, " + Side.IN_FLIGHT + " in flight", "round trip p50, us");
        all.forEach((name, contender) -> System.out.printf(
                "%-14s %-32s %s%n",
                name, spread("%,.0f", contender.callsPerSecond()), spread("%.0f", contender.micros())));
        Function<String, Running> of = name -> requireNonNull(all.get(name));
        System.out.println("calls/s, muster over grpc-direct:     "
                + spread(
                        "%.2f",
                        ratios(
                                of.apply("muster").callsPerSecond(),
                                of.apply("grpc-direct").callsPerSecond())));
        System.out.println("round trip, muster over grpc-default: "
                + spread(
                        "%.2f",
                        ratios(
                                of.apply("muster").micros(),
                                of.apply("grpc-default").micros())));
    }

    /** Each process ends when this one does, and its input with it. */
    private static Process start(String... args) throws IOException {
        return new ProcessBuilder(Jvm.command(256, Side.class, args))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String nextLine(Process process) throws IOException {
        String line = process.inputReader(UTF_8).readLine();
        if (line == null) {
            throw new IOException("a contender's process ended");
        }
        return line;
    }
}
