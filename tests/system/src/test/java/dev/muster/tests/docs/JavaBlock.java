package dev.muster.tests.docs;

import static java.util.stream.Collectors.joining;

import dev.muster.tests.support.Docs;
import java.io.IOException;
import java.util.List;

/** A block of Java in the docs: the import lines that it shows, and the rest. */
public record JavaBlock(String imports, String body) {
    /** The blocks of one page, in order. */
    public static List<JavaBlock> in(String page) throws IOException {
        return Docs.blocks(page, "java").stream().map(JavaBlock::parse).toList();
    }

    private static JavaBlock parse(String code) {
        return new JavaBlock(
                code.lines().filter(JavaBlock::isImport).collect(joining("\n", "", "\n")),
                code.lines().filter(line -> !isImport(line)).collect(joining("\n", "", "\n")));
    }

    private static boolean isImport(String line) {
        return line.strip().startsWith("import ");
    }
}
