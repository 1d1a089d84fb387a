package dev.muster.tests.deploy;

import static java.util.stream.Collectors.joining;

import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Docs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/** The archive's launcher, set up to run this build's classes, since a real archive takes minutes to build. */
final class Installation {
    private Installation() {}

    /** Returns the launcher, {@code bin/muster}. */
    static Path create(Path home) throws IOException {
        Path lib = Files.createDirectories(home.resolve("lib"));
        Files.copy(Docs.ROOT.resolve("bin/lib/java.sh"), lib.resolve("java.sh"));
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(joining(" "));
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, classPath);
        new JarOutputStream(Files.newOutputStream(lib.resolve("classes.jar")), manifest).close();
        return Files.copy(
                Docs.ROOT.resolve("cli/src/release/bin/muster"),
                Files.createDirectory(home.resolve("bin")).resolve("muster"));
    }

    /** Starts a launcher on this test's Java. */
    static Child start(List<String> command, Map<String, String> variables) {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        return Child.start(command, environment);
    }
}
