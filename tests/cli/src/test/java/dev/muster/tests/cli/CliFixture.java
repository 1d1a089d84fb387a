package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.Main;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.HubFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** A test that runs the {@code muster} command in real processes. */
abstract class CliFixture extends HubFixture {
    final Map<String, String> environment = new HashMap<>(Map.of("MUSTER_REGISTRY", uri()));

    @TempDir
    Path folder;

    Child muster(Object... args) {
        return closing(Child.start(Child.java(Main.class, args), environment));
    }

    Child serve(Object... more) throws InterruptedException {
        Stream<Object> ports = Stream.of("serve", "--public-port", open.number(), "--control-port", control.number());
        Child hubProcess = muster(Stream.concat(ports, Stream.of(more)).toArray());
        hubProcess.awaitLine("curl");
        return hubProcess;
    }

    /** The output of a command that succeeds. */
    List<String> run(Object... args) throws InterruptedException {
        Child child = muster(args);
        assertThat(child.awaitExit()).as("%s", child).isZero();
        return child.out();
    }

    /** The one line that a failing command prints. */
    String fail(int status, Object... args) throws InterruptedException {
        Child child = muster(args);
        assertThat(child.awaitExit()).as("%s", child).isEqualTo(status);
        assertThat(child.out()).isEmpty();
        assertThat(child.err()).hasSize(1);
        return child.err().getFirst();
    }

    Path file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }
}
