package dev.muster.hub.client.internal.watch;

import dev.muster.discovery.MonotonicClock;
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
 * The withdrawals that the hub has asked a session about, until their endpoints are released. Each is answered at once, if only with
 * "still in use", so that the hub does not take a busy caller for a silent one. Not thread-safe.
 */
final class WithdrawalNotices {
    private static final int MAX_OPEN = 10_000;

    /** Most endpoints are released within this time, which spares the message that says "still in use". */
    private static final Duration IN_USE_DELAY = Duration.ofMillis(100);

    private final Deque<Notice> open = new ArrayDeque<>();
    private final Set<Long> unanswered = new HashSet<>();
    private final MonotonicClock clock;
    private @Nullable Deadline answerBy;

    /** The hub asks whether the watchers of a feed are done with an endpoint that left by {@code revision}. */
    private record Notice(long ticket, Feed feed, long revision, String id) {
        Feed.LetGo answer() {
            return feed.letGo(revision, id);
        }
    }

    WithdrawalNotices(MonotonicClock clock) {
        this.clock = clock;
    }

    /** Beyond the limit the oldest is never released, so its withdrawal times out. */
    void add(long ticket, Feed feed, String id) {
        if (open.size() == MAX_OPEN) {
            unanswered.remove(open.removeFirst().ticket);
        }
        open.add(new Notice(ticket, feed, feed.revision(), id));
        unanswered.add(ticket);
        if (answerBy == null) {
            answerBy = Deadline.after(IN_USE_DELAY, clock);
        }
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    /** The time until there is something to answer, if nothing else happens. */
    Duration untilAnswer() {
        if (open.stream().anyMatch(notice -> notice.answer() != Feed.LetGo.NOT_YET)) {
            return Duration.ZERO;
        }
        return answerBy == null ? Deadline.FOREVER : answerBy.remaining();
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
