package dev.muster.tests.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Other versions of the libraries than the build has, resolved by Maven as an application's would be, to run tests on. */
public final class Libraries {
    /** A test's time limit, which allows for the downloads into an empty Maven repository. */
    public static final int TIMEOUT_SECONDS = 600;

    private static final String JUNIT = "org.junit.platform:junit-platform-console-standalone:1.14.5";

    /** The tests' own libraries, and those of Muster's that applications seldom have. */
    private static final List<String> KEPT_GROUPS = List.of(
            "org/assertj",
            "org/awaitility",
            "org/hamcrest",
            "net/bytebuddy",
            "org/bouncycastle",
            "org/msgpack",
            "org/snakeyaml",
            "com/dynatrace");

    private final List<Path> jars;
    private final Map<String, String> variables = new HashMap<>();

    private Libraries(List<Path> jars) {
        this.jars = jars;
    }

    /**
     * Each artifact is {@code group:artifact[:version]}. One whose name ends in {@code -bom} or {@code -dependencies} is
     * imported for its versions. Maven's answer is kept for later runs.
     */
    public static Libraries of(String... artifacts) throws IOException, InterruptedException {
        StringBuilder imported = new StringBuilder();
        StringBuilder needed = new StringBuilder(dependency(JUNIT, ""));
        for (String artifact : artifacts) {
            if (artifact.matches(".*-(bom|dependencies):.*")) {
                imported.append(dependency(artifact, "<type>pom</type><scope>import</scope>"));
            } else {
                needed.append(dependency(artifact, ""));
            }
        }
        String pom = """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
                  <dependencyManagement><dependencies>%s</dependencies></dependencyManagement>
                  <dependencies>%s</dependencies>
                </project>""".formatted(imported, needed);
        return new Libraries(resolve(pom));
    }

    /** A POM's element for {@code group:artifact[:version]}, with {@code more} inside it. */
    public static String dependency(String coordinates, String more) {
        List<String> parts = List.of(coordinates.split(":", 3));
        return "<dependency><groupId>%s</groupId><artifactId>%s</artifactId>%s%s</dependency>"
                .formatted(
                        parts.get(0),
                        parts.get(1),
                        parts.size() > 2 ? "<version>" + parts.get(2) + "</version>" : "",
                        more);
    }

    /** Modules are tested side by side, and two Mavens that download the same file can spoil it, so they take turns. */
    private static synchronized List<Path> resolve(String pom) throws IOException, InterruptedException {
        Path folder = Files.createDirectories(Programs.installed("libraries"));
        Path answer = folder.resolve(UUID.nameUUIDFromBytes(pom.getBytes(UTF_8)).toString());
        try (FileChannel turn = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
            turn.lock();
            if (!Files.exists(answer) || !paths(Files.readString(answer)).allMatch(Files::exists)) {
                run(
                        Programs.command(
                                "mvn",
                                "-B",
                                "-q",
                                "-f",
                                Files.writeString(folder.resolve("project.xml"), pom),
                                Stream.ofNullable(System.getProperty("muster.repository"))
                                        .map(local -> "-Dmaven.repo.local=" + local)
                                        .toList(),
                                "-Dmdep.outputFile=" + answer,
                                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath"),
                        Map.of("JAVA_HOME", System.getProperty("java.home"), "MAVEN_OPTS", "-XX:TieredStopAtLevel=1"));
            }
            return paths(Files.readString(answer)).toList();
        }
    }

    /** Sets an environment variable for the tests. */
    public Libraries withVariable(String name, String value) {
        variables.put(name, value);
        return this;
    }

    /** Runs the test classes in a JVM that has Muster's modules, the test libraries and these jars, and fails if they do. */
    public void runTests(Class<?>... tests) throws InterruptedException {
        runTests(List.of(), tests);
    }

    /** As {@link #runTests(Class...)}, without the tests that are tagged {@code long}. */
    public void runQuickTests(Class<?>... tests) throws InterruptedException {
        runTests(List.of("--exclude-tag=long"), tests);
    }

    /** Muster's modules, the test libraries and these jars. */
    public String classPath() {
        Stream<Path> kept = paths(System.getProperty("java.class.path"))
                .filter(entry -> !entry.startsWith(repository())
                        || entry.startsWith(repository().resolve("dev/muster"))
                        || KEPT_GROUPS.stream().map(repository()::resolve).anyMatch(entry::startsWith));
        return Stream.concat(jars.stream(), kept).map(Path::toString).collect(joining(File.pathSeparator));
    }

    /** These jars, with none of Muster's modules. */
    public String jarsAlone() {
        return jars.stream().map(Path::toString).collect(joining(File.pathSeparator));
    }

    /** As {@link #jarsAlone}, with the folder that has this class. */
    public String classPathWith(Class<?> own) {
        return jarsAlone()
                + File.pathSeparator
                + Path.of(URI.create(
                        own.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    private void runTests(List<String> options, Class<?>... tests) throws InterruptedException {
        List<String> command = new ArrayList<>(Child.java(
                classPath(),
                "org.junit.platform.console.ConsoleLauncher",
                "execute",
                "--fail-if-no-tests",
                "--disable-ansi-colors",
                "--include-engine=junit-jupiter"));
        command.addAll(options);
        Stream.of(tests).forEach(test -> command.add("--select-class=" + test.getName()));
        System.out.println(String.join("\n", run(command, variables)));
    }

    private static List<String> run(List<String> command, Map<String, String> environment) throws InterruptedException {
        try (Child child = Child.start(command, environment)) {
            if (child.awaitExit(Duration.ofSeconds(TIMEOUT_SECONDS)) != 0) {
                throw new AssertionError("failed: " + child);
            }
            return child.out();
        }
    }

    private static Path repository() {
        return Path.of(System.getProperty("muster.repository"));
    }

    private static Stream<Path> paths(String classPath) {
        return Stream.of(classPath.split(File.pathSeparator)).map(Path::of);
    }
}
