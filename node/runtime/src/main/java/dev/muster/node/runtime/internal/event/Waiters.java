package dev.muster.node.runtime.internal.event;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Who waits for one event. Unlike a future's dependants, one that gives up is forgotten. */
@SuppressWarnings("UndefinedEquals") // Waits are told apart by identity.
final class Waiters {
    private final Set<CompletableFuture<Outcome>> waiting = new LinkedHashSet<>();

    /** The owner of this object guards it, and completes what it {@linkplain #take takes} outside its lock. */
    CompletableFuture<Outcome> add() {
        CompletableFuture<Outcome> wait = new CompletableFuture<>();
        waiting.add(wait);
        return wait;
    }

    /** Returns whether that was the last. */
    boolean remove(CompletableFuture<Outcome> wait) {
        return waiting.remove(wait) && waiting.isEmpty();
    }

    List<CompletableFuture<Outcome>> take() {
        List<CompletableFuture<Outcome>> all = List.copyOf(waiting);
        waiting.clear();
        return all;
    }
}
