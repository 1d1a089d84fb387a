package dev.muster.tests.docs;

import dev.muster.tests.support.Docs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Finds the project's Markdown pages. */
final class Pages {
    private Pages() {}

    /** Those at the top of the repository and those in {@code docs}, sorted. */
    static List<Path> all() throws IOException {
        try (Stream<Path> top = Files.list(Docs.ROOT);
                Stream<Path> docs = Files.list(Docs.ROOT.resolve("docs"))) {
            return Stream.concat(top, docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .map(Path::normalize)
                    .sorted()
                    .toList();
        }
    }
}
