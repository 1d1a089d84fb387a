package dev.muster.hub.server.internal.callers;

import dev.muster.discovery.internal.text.Text;
import java.util.List;
import java.util.stream.Collectors;

/** Why a caller keeps a withdrawal from being confirmed, and what a person can do about it. */
enum Obstacle {
    IN_USE(true, "still had a call open (let it end, or raise the withdrawal timeout)"),
    NO_ANSWER(true, "did not answer (check for a freeze, or a cut from the hub)"),
    SILENT(false, "stopped answering the hub earlier and may still call (check for a freeze, or a cut from the hub)"),
    AWAY(
            false,
            "lost the hub with no goodbye and may still call (check for a crash, or a cut from the hub; the hub forgets a"
                    + " caller after caller_memory_ms)"),
    UNHEARD(false, "had not let go yet"),
    UNTRACKED(false, "cannot say when calls end (call through a View, or call Watcher.release)"),
    REJECTED(false, "rejected the new list and keeps its old one (its own log says why)"),
    PLAIN_WATCH(false, "cannot acknowledge a withdrawal (use a watch session, /v1/watch, in place of a plain watch)");

    private static final int MAX_QUOTED_NAMES = 3;

    /** Whether the withdrawal goes on waiting for such a caller. */
    final boolean isAwaited;

    private final String predicate;

    Obstacle(boolean isAwaited, String predicate) {
        this.isAwaited = isAwaited;
        this.predicate = predicate;
    }

    String describe(List<String> names) {
        return subject(names) + " " + predicate;
    }

    static String subject(List<String> names) {
        int unnamed = names.size() - MAX_QUOTED_NAMES;
        return names.stream().limit(MAX_QUOTED_NAMES).map(Text::quote).collect(Collectors.joining(", "))
                + (unnamed > 0 ? " and " + unnamed + " more" : "");
    }
}
