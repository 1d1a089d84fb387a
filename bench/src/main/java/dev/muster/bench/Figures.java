package dev.muster.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** One figure of each round. */
public record Figures(List<Double> rounds) {
    public double median() {
        return rounds.stream().sorted().toList().get(rounds.size() / 2);
    }

    double least() {
        return Collections.min(rounds);
    }

    double most() {
        return Collections.max(rounds);
    }

    /** The ratios within each round. */
    public Figures over(Figures others) {
        return new Figures(IntStream.range(0, rounds.size())
                .mapToObj(round -> rounds.get(round) / others.rounds.get(round))
                .toList());
    }

    /** The median, and the range in brackets. */
    @Override
    public String toString() {
        return text(median()) + " (" + text(least()) + "-" + text(most()) + ")";
    }

    /** To three digits. */
    static String text(double figure) {
        return NumberFormat.getInstance(Locale.US).format(new BigDecimal(figure).round(new MathContext(3)));
    }
}
