package dev.muster.bench;

import java.util.List;
import java.util.Locale;

/** Draws each verdict's ratio as SVG, as a bar from 1 on a log scale. The chart is for the docs, so it shows no target. */
final class Chart {
    private static final int WIDTH = 980;
    private static final int ROW = 22;
    private static final int TOP = 44;
    private static final int EQUAL_X = 600;
    private static final int PIXELS_PER_DOUBLING = 50;
    private static final int MAX_DOUBLINGS = 4;

    private Chart() {}

    static String draw(List<Verdict> verdicts) {
        int bottom = TOP + ROW * verdicts.size();
        StringBuilder svg = new StringBuilder(format(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>",
                WIDTH, bottom + 10));
        svg.append(format("<rect width='100%%' height='100%%' fill='#fff'/>"));
        svg.append(format(
                "<text x='8' y='30' font-weight='bold'>Muster's figure over the other: median and range</text>"));
        svg.append(format("<text x='%d' y='30' font-weight='bold'>Ratio</text>", WIDTH - 150));
        for (int doublings = -MAX_DOUBLINGS; doublings <= MAX_DOUBLINGS; doublings++) {
            int x = EQUAL_X + doublings * PIXELS_PER_DOUBLING;
            svg.append(
                    format("<path d='M%d %dV%d' stroke='%s'/>", x, TOP - 6, bottom, doublings == 0 ? "#000" : "#ddd"));
            svg.append(format(
                    "<text x='%d' y='30' text-anchor='middle'>%s</text>",
                    x, Figures.text(Math.pow(2, doublings)) + "x"));
        }
        for (int i = 0; i < verdicts.size(); i++) {
            svg.append(row(verdicts.get(i), TOP + i * ROW));
        }
        return svg + "</svg>\n";
    }

    private static String row(Verdict verdict, int y) {
        int end = x(verdict.median());
        return format(
                        "<text x='8' y='%d'>%s</text>",
                        y + 14, verdict.what().replace("&", "&amp;").replace("<", "&lt;"))
                + format("<path d='M%d %dH%d' stroke='#4c9be8' stroke-width='14'/>", EQUAL_X, y + 10, end)
                + format("<path d='M%d %dH%d' stroke='#000'/>", x(verdict.least()), y + 10, x(verdict.most()))
                + format(
                        "<text x='%d' y='%d'>%s (%s is better)</text>",
                        WIDTH - 150,
                        y + 14,
                        Figures.text(verdict.median()),
                        verdict.higherIsBetter() ? "more" : "less");
    }

    private static int x(double ratio) {
        double doublings = Math.clamp(Math.log(ratio) / Math.log(2), -MAX_DOUBLINGS - 0.4, MAX_DOUBLINGS + 0.4);
        return EQUAL_X + (int) (doublings * PIXELS_PER_DOUBLING);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on this class path.
    private static String format(String element, Object... values) {
        return String.format(Locale.ROOT, element, values) + "\n";
    }
}
