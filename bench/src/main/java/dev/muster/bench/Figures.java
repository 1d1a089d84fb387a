package dev.muster.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The figures of several rounds. */
final class Figures {
    private Figures() {}

    static List<Double> ratios(List<Double> ours, List<Double> theirs) {
        return IntStream.range(0, ours.size())
                .mapToObj(round -> ours.get(round) / theirs.get(round))
                .toList();
    }

    /** The median, and the range in brackets. */
    static String spread(String format, List<Double> figures) {
        List<Double> sorted = figures.stream().sorted().toList();
        return String.format(
                Locale.ROOT,
                "%s (%s-%s)".replace("%s", format),
                sorted.get(sorted.size() / 2),
                sorted.getFirst(),
                sorted.getLast());
    }
}
