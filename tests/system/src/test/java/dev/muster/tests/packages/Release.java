package dev.muster.tests.packages;

import static dev.muster.tests.servers.Libraries.dependency;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Docs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code bin/release} makes of a copy of the checkout, installed into a Maven repository of its own. */
final class Release {
    private static final Duration LONGEST = Duration.ofMinutes(15);

    final Path repository;
    final Path archive;

    Release(Path folder) throws IOException, InterruptedException {
        // Others' artifacts are shared with the user's repository, and Muster's are not.
        repository = Files.createDirectories(folder.resolve("repository"));
        share(Path.of(System.getProperty("muster.repository")), repository, "dev");
        share(
                Path.of(System.getProperty("muster.repository"), "dev"),
                Files.createDirectory(repository.resolve("dev")),
                "muster");
        Path copy = Files.createDirectory(folder.resolve("checkout"));
        run(
                "bash",
                "-c",
                "tar -cC \"$0\" --exclude target --exclude .local --exclude .git . | tar -xC \"$1\"",
                Docs.ROOT,
                copy);
        archive = Path.of(run(copy.resolve("bin/release"), "-Dmaven.repo.local=" + repository)
                .getLast());
    }

    private static void share(Path from, Path to, String except) throws IOException {
        for (String name : requireNonNullElse(from.toFile().list(), new String[0])) {
            if (!name.equals(except)) {
                Files.createSymbolicLink(to.resolve(name), from.resolve(name));
            }
        }
    }

    static List<String> run(Object... command) throws InterruptedException {
        try (Child child = Child.start(
                Stream.of(command).map(String::valueOf).toList(),
                Map.of("JAVA_HOME", System.getProperty("java.home")))) {
            assertThat(child.awaitExit(LONGEST)).as("%s", child).isZero();
            return child.out();
        }
    }

    /** Builds a project with the BOM as the docs import it, and returns its class path. Each dependency is {@code group:artifact[:version]}. */
    String build(Path project, String managed, String source, String... dependencies)
            throws IOException, InterruptedException {
        Files.writeString(
                Files.createDirectories(project.resolve("src/main/java")).resolve("Main.java"), source);
        Files.writeString(project.resolve("pom.xml"), """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
                  <properties><maven.compiler.release>21</maven.compiler.release></properties>
                  %s
                  <dependencies>%s</dependencies>
                </project>""".formatted(
                Docs.blocks("docs/packages.md", "xml")
                        .getFirst()
                        .replace("</dependencies>", managed + "</dependencies>"),
                Stream.of(dependencies).map(each -> dependency(each, "")).collect(Collectors.joining())));
        String plugin = "org.apache.maven.plugins:maven-";
        run(
                "mvn",
                "-B",
                "-q",
                "-f",
                project,
                "-Dmaven.repo.local=" + repository,
                "-Dmdep.outputFile=classpath",
                plugin + "compiler-plugin:3.16.0:compile",
                plugin + "dependency-plugin:3.11.0:build-classpath");
        return project.resolve("target/classes") + File.pathSeparator + Files.readString(project.resolve("classpath"));
    }
}
