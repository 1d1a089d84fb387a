package dev.muster.tests.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A test that runs {@code muster} as users do, through the archive's launcher, against a hub. */
@EnabledOnOs(OS.LINUX)
abstract class LauncherFixture extends CliFixture {
    private static final Path ROOT = Path.of(System.getProperty("muster.root"));

    final int port = Ports.free();

    /** The archive's layout, with one jar that stands for this test's class path. */
    @BeforeEach
    void install() throws IOException {
        startEmpty();
        Path lib = Files.createDirectory(folder.resolve("lib"));
        Path muster = Files.createDirectory(folder.resolve("bin")).resolve("muster");
        Files.copy(ROOT.resolve("cli/src/release/bin/muster"), muster, StandardCopyOption.COPY_ATTRIBUTES);
        assertThat(muster.toFile().setExecutable(true)).isTrue();
        for (String script : List.of("java.sh", "wrapper.sh")) {
            Files.copy(ROOT.resolve("bin/lib").resolve(script), lib.resolve(script));
        }
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                                .map(entry -> Path.of(entry).toUri().toString())
                                .collect(joining(" ")));
        new JarOutputStream(Files.newOutputStream(lib.resolve("all.jar")), manifest).close();
        environment.putAll(Map.of(
                "PATH", muster.getParent() + File.pathSeparator + System.getenv("PATH"),
                "JAVA_HOME", System.getProperty("java.home"),
                "ADDRESS", "127.0.0.1:" + port,
                "SERVER", "python3 " + ROOT.resolve("tests/cli/src/test/resources/server.py") + " " + port + " gate"));
    }

    /**
     * Runs a script in the test's folder, with {@code muster} on the PATH. {@code $SERVER} is a server on {@code $ADDRESS}. The
     * script goes by a file, so that its bytes do not depend on this JVM's locale.
     */
    Child shell(String script) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "run", ".sh"), "cd '" + folder + "'\n" + script);
        return closing(Child.start(List.of("bash", file.toString()), environment));
    }

    /** Lets {@code $SERVER} end its drain. */
    void openGate() throws IOException {
        file("gate", "");
    }

    void awaitListed() {
        await().until(() -> !listedIds("s").isEmpty());
    }

    /** The process whose id ends the next line that has this text. It is killed when the test ends. */
    ProcessHandle process(Child wrapper, String text) throws InterruptedException {
        long pid = Long.parseLong(wrapper.awaitLine(text).replaceAll(".* ", "").strip());
        ProcessHandle process = ProcessHandle.of(pid).orElseThrow();
        closing(process::destroyForcibly);
        return process;
    }

    /** False for a zombie too, which this machine's process 1 may be slow to reap. */
    static boolean runs(ProcessHandle process) {
        return process.isAlive() && process.info().command().isPresent();
    }

    void kill(String signal, long pid) throws IOException, InterruptedException {
        assertThat(shell("kill -s " + signal + " -- " + pid).awaitExit()).isZero();
    }
}
