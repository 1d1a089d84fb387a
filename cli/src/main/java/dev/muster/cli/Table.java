package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints rows in columns. Each cell stays on its line. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... titles) {
        row(titles);
    }

    void row(String... cells) {
        rows.add(Stream.of(cells).map(Text::escape).toList());
    }

    void print(PrintWriter out) {
        String format = IntStream.range(0, rows.getFirst().size() - 1)
                .mapToObj(column -> "%-"
                        + rows.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElseThrow() + "s  ")
                .collect(Collectors.joining("", "", "%s"));
        rows.forEach(row -> out.println(format.formatted(row.toArray()).stripTrailing()));
    }
}
