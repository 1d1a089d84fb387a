package dev.muster.hub.client.internal.watch;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.internal.http.EventParser.Event;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.WatchTiming;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SessionStateTest {
    private static final UUID HUB = UUID.randomUUID();

    private final RegistryException cut = new RegistryException("cut");
    private final AtomicLong nanos = new AtomicLong();
    private final SessionState state = new SessionState(nanos::get);
    private Watcher watcher;

    @BeforeEach
    void follow() {
        watcher = watch("s");
        state.onGreeting(HUB, 2);
        assertThat(message().follow()).containsExactly("s");
    }

    private Watcher watch(String service) {
        return state.watch(service, () -> state.onProgress(service));
    }

    private SessionBody message() {
        assertThat(state.mayHaveMessage()).isTrue();
        assertThat(state.untilMessage()).isZero();
        return state.takeMessage(false);
    }

    private void hear(String event, String fields) {
        state.onEvent(new Event(event, ("{'service':'s'," + fields + "}").replace('\'', '"')));
        state.publish();
    }

    private void hearSnapshot() {
        hear("snapshot", "'generation':'g','revision':5,'endpoints':[{'id':'a','host':'10.0.0.1','port':80}]");
    }

    @Test
    void anUnfollowWaitsForTheSnapshotAndIsSentAgainAfterAFailure() {
        watcher.close();
        assertThat(state.untilMessage()).isEqualTo(Deadline.FOREVER);
        hearSnapshot();
        state.onMessageFailed(message());
        state.onDisconnect(cut);
        assertThat(state.needsStream()).isTrue();
        state.onGreeting(HUB, 2);
        assertThat(message().unfollow()).containsExactly("s");
        assertThat(state.needsStream()).isFalse();
    }

    @Test
    void aNoticeIsAnsweredAsInUseOnceAndThenAsReleased() throws Exception {
        hearSnapshot();
        watcher.release(watcher.next(ZERO).orElseThrow(), Set.of());
        hear("change", "'revision':6,'put':[],'removed':['a']");
        hear("withdrawal", "'id':'a','ticket':9");
        Update without = watcher.next(ZERO).orElseThrow();
        watcher.release(without, Set.of("a"));

        assertThat(state.untilMessage()).isEqualTo(Duration.ofMillis(100));
        nanos.addAndGet(Duration.ofMillis(100).toNanos());
        assertThat(message().inUse()).containsExactly(9L);
        assertThat(state.untilMessage()).isEqualTo(Deadline.FOREVER);
        watcher.release(without, Set.of());
        assertThat(message().released()).containsExactly(9L);
    }

    @Test
    void departuresAreAskedForFromTheLastRevisionOfTheSameHubOnly() {
        hearSnapshot();
        state.onDisconnect(cut);
        state.onGreeting(HUB, 2);
        assertThat(message().since()).isEqualTo(Map.of("s", 5L));
        state.onDisconnect(cut);
        state.onGreeting(UUID.randomUUID(), 2);
        assertThat(message().since()).isEqualTo(Map.of("s", 0L));
    }

    @Test
    void theNewestServicesPastTheHubsLimitAreRefused() {
        watch("second");
        Watcher third = watch("third");
        assertThat(message().follow()).containsExactly("second");
        assertThatThrownBy(() -> third.next(ZERO)).hasMessageContaining("max_session_services");
    }

    @Test
    void aHubThatGreetsAndThenRefusesIsTriedLessAndLessOften() {
        List<Duration> delays = Stream.generate(() -> {
                    state.onGreeting(HUB, 2);
                    return state.onDisconnect(cut);
                })
                .limit(6)
                .toList();
        assertThat(delays.getLast()).isBetween(Duration.ofMillis(250), WatchTiming.MAX_RECONNECT_DELAY);
        hearSnapshot();
        assertThat(state.onDisconnect(cut)).isLessThanOrEqualTo(Duration.ofMillis(100));
    }
}
