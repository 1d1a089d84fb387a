package dev.muster.cli.demo;

import java.util.Base64;
import java.util.BitSet;

/** Which calls ran, as providers note it for themselves. Thread-safe. */
final class Records {
    private final BitSet run = new BitSet();
    private int runTwice;

    synchronized void note(int call) {
        runTwice += run.get(call) ? 1 : 0;
        run.set(call);
    }

    synchronized String toLine() {
        return runTwice + " " + Base64.getEncoder().encodeToString(run.toByteArray());
    }

    /** Adds another provider's {@link #toLine()}. */
    synchronized void add(String line) {
        String[] parts = line.split(" ", 2);
        runTwice += Integer.parseInt(parts[0]);
        BitSet.valueOf(Base64.getDecoder().decode(parts[1])).stream().forEach(this::note);
    }

    synchronized int run() {
        return run.cardinality();
    }

    synchronized int runTwice() {
        return runTwice;
    }

    synchronized int missingFrom(BitSet answered) {
        return (int) answered.stream().filter(call -> !run.get(call)).count();
    }
}
