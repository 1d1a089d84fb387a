package dev.muster.tests.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.Jazzer;
import dev.muster.tests.servers.Child;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs Jazzer on each group of targets: a fixed number of runs from a fixed seed, or as {@code bin/fuzz} asks. */
@Tag("long")
class FuzzTest {
    private static final int RUNS = 100_000;
    private static final int NEIGHBOURS = 64;
    private static final int SECONDS = Integer.getInteger("fuzz.seconds", 0);

    /** Not the YAML scanner: it compares a string for each character, and tracing that allocates far more than it does. */
    private static final String INSTRUMENTED =
            String.join(File.pathSeparator, "dev.muster.**", "org.msgpack.**", "tools.jackson.core.**");

    @TempDir
    Path folder;

    static String[] groups() {
        return System.getProperty("fuzz.groups", "discovery,node,hub,frontends").split(",", -1);
    }

    @ParameterizedTest
    @MethodSource("groups")
    void noInputMakesAParserBreakItsPromises(String group) throws Exception {
        List<Target<?>> targets = Targets.startingWith(group);
        assertThat(targets).as("of %s", Targets.startingWith("")).isNotEmpty();
        List<String> command = Child.java(
                Jazzer.class,
                "--target_class=" + Fuzzer.class.getName(),
                "--target_args=" + group,
                "--instrumentation_includes=" + INSTRUMENTED,
                "--custom_hook_includes=" + INSTRUMENTED,
                // It allocates for each character that a pattern looks at, which would count against the parser.
                "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.RegexRoadblocks",
                "--reproducer_path=" + folder,
                "-artifact_prefix=" + folder + File.separator,
                "-max_len=4096",
                "-timeout=30",
                "-verbosity=0",
                SECONDS == 0 ? "-runs=" + RUNS : "-max_total_time=" + SECONDS,
                SECONDS == 0 ? "-seed=1" : "-seed=0",
                corpus(targets));
        // With an empty hosts file in place of DNS, not even a faulty parser can look a name up.
        Path hosts = Files.createFile(folder.resolve("hosts"));
        command.addAll(1, List.of("-Djava.io.tmpdir=" + folder, "-Djdk.net.hosts.file=" + hosts));

        try (Child jazzer = Child.start(command, Map.of())) {
            int status = jazzer.awaitExit(Duration.ofSeconds(SECONDS).plusMinutes(10));

            List<String> findings = jazzer.err().stream()
                    .filter(line -> !line.startsWith("INFO:"))
                    .toList();
            assertThat(status).as("%s", String.join("\n", findings)).isZero();
            assertThat(jazzer.out())
                    .as("every target was given new input that it could read")
                    .filteredOn(line -> line.startsWith(group))
                    .hasSameSizeAs(targets)
                    .allMatch(line -> line.matches("\\S+ accepted \\d{2,} and refused \\d+"));
            jazzer.out().forEach(System.out::println);
        }
    }

    private Path corpus(List<Target<?>> targets) throws IOException {
        Path corpus = Files.createDirectory(folder.resolve("corpus"));
        int files = 0;
        for (int index = 0; index < targets.size(); index++) {
            for (int value = 0; value < 16; value++) {
                for (String edit : List.of("\"a\"", "1", "null", "[]")) {
                    Files.writeString(
                            corpus.resolve("edit-" + files++),
                            "%c%c%s".formatted(index | Fuzzer.EDIT, value, edit),
                            ISO_8859_1);
                }
            }
            for (byte[] sample : targets.get(index).samples()) {
                ByteBuffer data =
                        ByteBuffer.allocate(1 + sample.length).put((byte) index).put(sample);
                Files.write(corpus.resolve("sample-" + files++), data.array());
                // Random edits are seldom slight enough for a strict format.
                for (int at = 1; at <= sample.length; at += Math.ceilDiv(sample.length, NEIGHBOURS)) {
                    byte[] neighbour = data.array().clone();
                    neighbour[at] ^= 1;
                    Files.write(corpus.resolve("neighbour-" + files++), neighbour);
                }
            }
        }
        return corpus;
    }
}
