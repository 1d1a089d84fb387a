package dev.muster.tests.torture;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.tests.torture.history.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/torture}. */
@Command(
        name = "bin/torture",
        description =
                "Runs a fleet under a seeded schedule of faults. Exits with 1 if a promise is broken or untested.")
public final class Main implements Callable<Integer> {
    private static final Duration LONGEST = Duration.ofMinutes(20);

    private final Path runs = Path.of(System.getProperty("muster.root", "."), ".local", "torture");

    @Option(
            names = {"--seed", "--seeds"},
            paramLabel = "N",
            description = "Decides the faults (default: a random one). Several, as in 1-20 or 3,8, run in turn.")
    Seeds seeds = new Seeds(List.of(ThreadLocalRandom.current().nextLong(1_000_000)));

    @Option(names = "--duration", paramLabel = "D", description = "How long they go on, up to 20m (default 2m).")
    Duration duration = Duration.ofMinutes(2);

    @Option(
            names = "--store",
            paramLabel = "STORE",
            description = "What the hubs run on: ${COMPLETION-CANDIDATES} (default: etcd, or what the bug needs).")
    @Nullable
    Store chosenStore;

    @Option(
            names = "--plant",
            paramLabel = "BUG",
            split = ",",
            description = "Runs with these bugs: ${COMPLETION-CANDIDATES}.")
    List<PlantedBug> bugs = new ArrayList<>();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new Main())
                .registerConverter(Duration.class, Main::duration)
                .registerConverter(Seeds.class, Seeds::parse)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    private static Duration duration(String text) {
        try {
            Duration duration = Durations.parse(text);
            if (duration.compareTo(LONGEST) > 0) {
                throw new MalformedException("a run may last 20m at most");
            }
            return duration;
        } catch (MalformedException e) {
            throw new CommandLine.TypeConversionException(Text.describe(e));
        }
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Long> all = seeds.values();
        return (all.size() == 1 ? runOne(all.getFirst()) : runEach(all)) ? 0 : 1;
    }

    private boolean runOne(long seed) throws IOException, InterruptedException {
        Path folder = newFolder(seed);
        System.out.println(
                "Seed " + seed + ", for " + Text.duration(duration) + ". The history and the logs go to " + folder);
        Summary summary = run(seed, folder);
        summary.lines().forEach(System.out::println);
        return summary.failures().isEmpty();
    }

    /** Prints a line for each seed, and more only for one that fails. */
    private boolean runEach(List<Long> all) throws IOException, InterruptedException {
        System.out.println(all.size() + " seeds, for " + Text.duration(duration)
                + " each. The histories and the logs go to " + runs);
        Summary.Counts total = Summary.Counts.NONE;
        List<Long> failed = new ArrayList<>();
        for (long seed : all) {
            Path folder = newFolder(seed);
            long began = System.nanoTime();
            List<?> failures;
            String counts;
            try {
                Summary summary = run(seed, folder);
                total = total.plus(summary.counts());
                failures = summary.failures();
                counts = summary.counts().toString();
            } catch (AssertionError | RuntimeException e) {
                failures = List.of(Text.describe(e));
                counts = "the run broke off";
            }
            long seconds = Duration.ofNanos(System.nanoTime() - began).toSeconds();
            System.out.printf(
                    "Seed %d %s in %d s: %s%n", seed, failures.isEmpty() ? "passed" : "FAILED", seconds, counts);
            if (!failures.isEmpty()) {
                failed.add(seed);
                failures.forEach(System.out::println);
                System.out.println("See " + folder);
            }
        }
        System.out.printf(
                "%d of %d seeds passed%s: %s%n",
                all.size() - failed.size(), all.size(), failed.isEmpty() ? "" : ", and " + failed + " FAILED", total);
        return failed.isEmpty();
    }

    private Path newFolder(long seed) throws IOException {
        return Files.createTempDirectory(Files.createDirectories(runs), "seed-" + seed + "-");
    }

    private Summary run(long seed, Path folder) throws IOException, InterruptedException {
        String classPath = System.getProperty("java.class.path");
        for (PlantedBug bug : bugs) {
            classPath = bug.plant(classPath, folder.resolve(bug.name()));
        }
        Store store = requireNonNullElse(chosenStore, bugs.isEmpty() ? Store.ETCD : bugs.getFirst().store);
        return Summary.of(Trial.run(seed, store, Schedule.draw(seed, duration, store), classPath, folder));
    }
}
