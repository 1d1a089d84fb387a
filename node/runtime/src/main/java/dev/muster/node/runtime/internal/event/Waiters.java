package dev.muster.node.runtime.internal.event;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The waits for one event. A wait that is cancelled is removed, whereas a future would keep its dependants. */
@SuppressWarnings("UndefinedEquals") // Waits are told apart by identity.
final class Waiters {
    private final Set<CompletableFuture<EventResult>> waiting = new LinkedHashSet<>();

    /** The owner of this object guards it, and completes what it {@linkplain #take takes} outside its lock. */
    CompletableFuture<EventResult> add() {
        CompletableFuture<EventResult> wait = new CompletableFuture<>();
        waiting.add(wait);
        return wait;
    }

    /** Returns whether that was the last. */
    boolean remove(CompletableFuture<EventResult> wait) {
        return waiting.remove(wait) && waiting.isEmpty();
    }

    List<CompletableFuture<EventResult>> take() {
        List<CompletableFuture<EventResult>> all = List.copyOf(waiting);
        waiting.clear();
        return all;
    }
}
