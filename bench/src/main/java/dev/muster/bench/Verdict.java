package dev.muster.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A ratio beside its target. Those of a benchmark's latest run are kept in a file, a line each. */
record Verdict(String what, double median, double least, double most, double target, boolean higherIsBetter) {
    static Verdict of(String what, Figures ratios, double target, boolean higherIsBetter) {
        return new Verdict(what, ratios.median(), ratios.least(), ratios.most(), target, higherIsBetter);
    }

    boolean isMet() {
        return higherIsBetter ? median >= target : median <= target;
    }

    String goal() {
        return (higherIsBetter ? "at least " : "at most ") + Figures.text(target);
    }

    static void write(Path folder, String benchmark, List<Verdict> verdicts) throws IOException {
        Files.write(
                folder.resolve(benchmark),
                verdicts.stream().map(Verdict::toLine).toList());
    }

    /** Passes over a benchmark that has not been run. */
    static List<Verdict> readAll(Path folder, List<String> benchmarks) throws IOException {
        List<Verdict> all = new ArrayList<>();
        for (Path file :
                benchmarks.stream().map(folder::resolve).filter(Files::exists).toList()) {
            Files.readAllLines(file).forEach(line -> all.add(fromLine(line)));
        }
        return all;
    }

    private String toLine() {
        return Stream.of(what, median, least, most, target, higherIsBetter)
                .map(String::valueOf)
                .collect(Collectors.joining("\t"));
    }

    private static Verdict fromLine(String line) {
        String[] fields = line.split("\t", -1);
        double[] numbers =
                Arrays.stream(fields, 1, 5).mapToDouble(Double::parseDouble).toArray();
        return new Verdict(fields[0], numbers[0], numbers[1], numbers[2], numbers[3], Boolean.parseBoolean(fields[5]));
    }

    @Override
    public String toString() {
        return "%s: %s; target %s: %s"
                .formatted(what, new Figures(List.of(least, median, most)), goal(), isMet() ? "met" : "MISSED");
    }
}
