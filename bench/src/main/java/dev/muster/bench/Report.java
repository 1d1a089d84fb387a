package dev.muster.bench;

import java.util.ArrayList;
import java.util.List;

/** Prints a benchmark's figures, and judges its ratios. */
public final class Report {
    private final List<Verdict> verdicts = new ArrayList<>();

    Report() {
        System.out.printf(
                "Java %s, %d cores; median (range) of the rounds%n",
                Runtime.version(), Runtime.getRuntime().availableProcessors());
    }

    public void line(String text) {
        System.out.println(text);
    }

    public void table(String title, Race race, String work) {
        System.out.println("\n" + title);
        race.of(work).forEach((contender, figures) -> System.out.printf("  %-36s %s%n", contender, figures));
    }

    public void atLeast(double target, String what, Figures ratios) {
        judge(Verdict.of(what, ratios, target, true));
    }

    public void atMost(double target, String what, Figures ratios) {
        judge(Verdict.of(what, ratios, target, false));
    }

    /** For a figure that is no ratio, and so has no place in the chart. */
    public void withinLimit(double limit, String what, Figures figures) {
        System.out.println("* " + Verdict.of(what, figures, limit, false));
    }

    private void judge(Verdict verdict) {
        verdicts.add(verdict);
        System.out.println("* " + verdict);
    }

    List<Verdict> verdicts() {
        return verdicts;
    }
}
