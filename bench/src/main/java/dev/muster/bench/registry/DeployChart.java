package dev.muster.bench.registry;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Draws what each setting costs in a deploy, as SVG: three columns of bars, each on its own linear scale. */
final class DeployChart {
    private static final int NAMES_WIDTH = 200;
    private static final int COLUMN = 240;
    private static final int LONGEST_BAR = 170;
    private static final int ROW = 26;
    private static final int TOP = 34;

    private DeployChart() {}

    private record Column(String title, String format, ToDoubleFunction<DeployBenchmark.Result> figure) {}

    /** Muster's result comes first. */
    static String draw(List<DeployBenchmark.Result> results) {
        List<Column> columns = List.of(
                new Column(
                        "Requests that fail in a roll",
                        "%,.0f",
                        result -> result.roll().failed()),
                new Column(
                        "Seconds for a provider to stop",
                        "%.2f",
                        result -> result.roll().stopSeconds()),
                new Column(
                        "Requests that fail after kill -9",
                        "%,.0f",
                        result -> result.kill().failed()));
        StringBuilder svg = new StringBuilder(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>\n"
                        .formatted(NAMES_WIDTH + COLUMN * columns.size(), TOP + ROW * results.size() + 4));
        svg.append("<rect width='100%' height='100%' fill='#fff'/>\n");
        for (int row = 0; row < results.size(); row++) {
            svg.append(text(8, row, results.get(row).setting()));
        }
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            int left = NAMES_WIDTH + COLUMN * i;
            double most = results.stream().mapToDouble(column.figure).max().orElseThrow();
            svg.append("<g font-weight='bold'>")
                    .append(text(left, -1, column.title))
                    .append("</g>\n");
            for (int row = 0; row < results.size(); row++) {
                double figure = column.figure.applyAsDouble(results.get(row));
                int width = (int) Math.ceil(LONGEST_BAR * figure / most);
                svg.append("<rect x='%d' y='%d' width='%d' height='16' fill='%s'/>\n"
                        .formatted(left, TOP + ROW * row, width, row == 0 ? "#4c9be8" : "#aaa"));
                svg.append(text(left + width + 4, row, String.format(Locale.ROOT, column.format, figure)));
            }
        }
        return svg + "</svg>\n";
    }

    private static String text(int x, int row, String words) {
        return "<text x='%d' y='%d'>%s</text>\n".formatted(x, TOP + ROW * row + 13, words);
    }
}
