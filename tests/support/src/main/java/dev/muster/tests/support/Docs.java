package dev.muster.tests.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The project's own pages, for tests that run what those show. */
public final class Docs {
    public static final Path ROOT = Path.of(System.getProperty("muster.root"));

    private Docs() {}

    /** The fenced blocks of one language, in order. */
    public static List<String> blocks(String page, String language) throws IOException {
        return Pattern.compile("(?ms)^ *```" + language + "\n(.*?)^ *```")
                .matcher(Files.readString(ROOT.resolve(page)))
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
