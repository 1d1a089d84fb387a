package dev.muster.discovery;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GraceTest {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:1");
    private static final Endpoint B = Endpoint.parse("10.0.0.2:1");

    private final AtomicLong nanos = new AtomicLong();
    private final Grace grace = new Grace(Duration.ofSeconds(30), Duration.ofSeconds(10), nanos::get);

    @BeforeEach
    void load() {
        assertThat(grace.status()).isEqualTo(View.Status.LOADING);
        hear("first", 100, A, B);
    }

    @Test
    void outsideAGraceAnEmptyServiceShowsAtOnce() {
        hear("first", 101);
        assertShows(View.Status.CURRENT);
    }

    @Test
    void aNewGenerationKeepsTheUnseenUntilTheGraceEnds() {
        hear("second", 1, A);
        pass(29);
        assertShows(View.Status.STALE, A, B);
        long revision = grace.shown().revision();
        pass(1);
        assertShows(View.Status.CURRENT, A);
        assertThat(grace.shown().revision()).isGreaterThan(revision).isGreaterThan(100);
    }

    @Test
    void theGraceEndsOnceAllHaveReturned() {
        hear("second", 1);
        hear("second", 2, A, B);
        assertShows(View.Status.CURRENT, A, B);
    }

    @Test
    void oneThatIsSeenAgainAndThenRemovedGoesAtOnce() {
        hear("second", 1, A);
        hear("second", 2);
        assertShows(View.Status.STALE, B);
    }

    @Test
    void oneThatCameAndWentBetweenTwoUpdatesGoesToo() {
        hear("second", 1);
        grace.onUpdate(Update.of("second", 3, List.of()).withDeparted(Set.of(A.id())));
        assertShows(View.Status.STALE, B);
    }

    @Test
    void onlyAnOutageLongerThanTheTtlStartsAGrace() {
        grace.lostTouch();
        pass(9);
        assertShows(View.Status.STALE, A, B);
        hear("first", 101, A);
        assertShows(View.Status.CURRENT, A);

        grace.lostTouch();
        pass(10);
        hear("first", 102);
        assertShows(View.Status.STALE, A);
    }

    @Test
    void nothingIsDroppedWhileTheRegistryIsAway() {
        hear("second", 1);
        grace.lostTouch();
        pass(600);
        assertShows(View.Status.STALE, A, B);
    }

    private void hear(String generation, long revision, Endpoint... endpoints) {
        grace.onUpdate(Update.of(generation, revision, List.of(endpoints)));
    }

    private void pass(int seconds) {
        nanos.addAndGet(SECONDS.toNanos(seconds));
        grace.tick();
    }

    private void assertShows(View.Status status, Endpoint... endpoints) {
        assertThat(grace.shown().endpoints()).containsExactly(endpoints);
        assertThat(grace.status()).isEqualTo(status);
    }
}
