package dev.muster.hub.client.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.hub.protocol.internal.SessionBody;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The withdrawals that the hub has asked a session about, until they are let go. Each is answered at once, if only with
 * "still in use", so that the hub does not take a busy caller for a silent one. Not thread-safe.
 */
final class Notices {
    private static final int MAX_OPEN = 10_000;

    /** Most endpoints are let go within this time, and then one message does for two. */
    private static final Duration IN_USE_DELAY = Duration.ofMillis(100);

    private final Deque<Notice> open = new ArrayDeque<>();
    private final Set<Long> unanswered = new HashSet<>();
    private @Nullable Deadline answerBy;

    /** The hub asks whether the watchers of a feed are done with an endpoint that left by {@code revision}. */
    private record Notice(long ticket, Feed feed, long revision, String id) {
        Feed.LetGo answer() {
            return feed.letGo(revision, id);
        }
    }

    /** Beyond the limit the oldest is never released, so its withdrawal times out. */
    void add(long ticket, Feed feed, String id) {
        if (open.size() == MAX_OPEN) {
            unanswered.remove(open.removeFirst().ticket);
        }
        open.add(new Notice(ticket, feed, feed.revision(), id));
        unanswered.add(ticket);
        if (answerBy == null) {
            answerBy = Deadline.after(IN_USE_DELAY);
        }
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    boolean hasAnswers() {
        return (answerBy != null && answerBy.hasPassed())
                || open.stream().anyMatch(notice -> notice.answer() != Feed.LetGo.NOT_YET);
    }

    /** When {@link #hasAnswers} turns true with no other event; null if it never does. */
    @Nullable
    Deadline answerBy() {
        return answerBy;
    }

    void answerIn(SessionBody message) {
        open.removeIf(notice -> switch (notice.answer()) {
            case YES -> message.released().add(notice.ticket);
            case UNTRACKED -> message.untracked().add(notice.ticket);
            case NOT_YET -> {
                if (unanswered.contains(notice.ticket)) {
                    message.inUse().add(notice.ticket);
                }
                yield false;
            }
        });
        unanswered.clear();
        answerBy = null;
    }

    /** The hub repeats its notices to a session that comes back. */
    void clear() {
        open.clear();
        unanswered.clear();
        answerBy = null;
    }
}
