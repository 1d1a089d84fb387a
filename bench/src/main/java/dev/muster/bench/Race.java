package dev.muster.bench;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs contenders in turn, round after round, so that a change in the machine's speed falls on all alike. */
public final class Race {
    static final int ROUNDS = 5;

    private final Map<String, Turn> turns = new LinkedHashMap<>();
    private final Map<String, Map<String, List<Double>>> figures = new LinkedHashMap<>();

    /** One contender's share of a round. */
    public interface Turn {
        /** Gives a figure for each work, and throws on a wrong answer. */
        Map<String, Double> take() throws Exception;
    }

    public Race add(String contender, Turn turn) {
        turns.put(contender, turn);
        return this;
    }

    /** Gives a JVM the time that its compiler needs, beyond the rounds that all have. */
    public Race warmUp(String contender, int extraTurns) throws Exception {
        for (int i = 0; i < extraTurns; i++) {
            requireNonNull(turns.get(contender)).take();
        }
        return this;
    }

    public Race run(int warmUpRounds) throws Exception {
        return run(warmUpRounds, ROUNDS);
    }

    public Race run(int warmUpRounds, int rounds) throws Exception {
        for (int round = -warmUpRounds; round < rounds; round++) {
            System.err.println(round < 0 ? "warming up" : "round " + (round + 1) + " of " + rounds);
            for (Map.Entry<String, Turn> turn : turns.entrySet()) {
                Map<String, Double> taken = turn.getValue().take();
                if (round >= 0) {
                    taken.forEach((work, figure) -> keep(turn.getKey(), work, figure));
                }
            }
        }
        return this;
    }

    private void keep(String contender, String work, double figure) {
        figures.computeIfAbsent(work, key -> new LinkedHashMap<>())
                .computeIfAbsent(contender, key -> new ArrayList<>())
                .add(figure);
    }

    /** By contender. */
    Map<String, Figures> of(String work) {
        Map<String, Figures> all = new LinkedHashMap<>();
        requireNonNull(figures.get(work), work).forEach((name, rounds) -> all.put(name, new Figures(rounds)));
        return all;
    }

    public Figures of(String contender, String work) {
        return requireNonNull(of(work).get(contender), contender);
    }

    /** Among the settings of one peer, whose names all start with its own. */
    public Figures highest(String peer, String work) {
        return settings(peer, work).getLast();
    }

    public Figures lowest(String peer, String work) {
        return settings(peer, work).getFirst();
    }

    private List<Figures> settings(String peer, String work) {
        return of(work).entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(peer))
                .map(Map.Entry::getValue)
                .sorted(Comparator.comparingDouble(Figures::median))
                .toList();
    }
}
