package dev.muster.hub.server.internal.checks;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CheckScheduleTest {
    private static final long SECOND = SECONDS.toNanos(1);
    private static final CheckFailure REFUSED = new CheckFailure("refused");

    private static final CheckFailure SILENT = new CheckFailure("no answer within 2s");

    private final CheckSchedule schedule = new CheckSchedule(8);

    private void put(String id, CheckFailure failure, long nowNanos) {
        StaticEndpoint added = new StaticEndpoint(
                Endpoint.of("h", 1).withId(id), Check.tcp(), failure, new Author("a", null, Instant.EPOCH));
        schedule.apply(new Rule.OfStatic(ServiceKey.of("s"), id, added), nowNanos);
    }

    private static List<String> ids(List<CheckSchedule.Run> runs) {
        return runs.stream().map(run -> run.task().target.endpoint().id()).toList();
    }

    @Test
    void checksThatHangTakeNoPlaceFromOneThatAnswersOrIsNew() {
        IntStream.range(0, 10_000).forEach(i -> put("hung" + i, SILENT, 0));
        assertThat(schedule.start(0, 100)).hasSize(8);

        put("healthy", null, SECOND);
        put("new", CheckFailure.UNCHECKED, SECOND);

        assertThat(ids(schedule.start(SECOND, 100))).containsExactly("new", "healthy");
    }

    @Test
    void oneThatTurnsSlowChangesLaneAndWaitsItsTurnThere() {
        IntStream.range(0, 9).forEach(i -> put("hung" + i, SILENT, 0));
        put("turning", null, 0);
        List<CheckSchedule.Run> runs = schedule.start(0, 100);

        schedule.finish(runs.getFirst(), CheckSchedule.Lane.SLOW, 0);
        assertThat(schedule.start(10 * SECOND, 100)).isEmpty();
        runs.subList(1, 3).forEach(run -> schedule.finish(run, CheckSchedule.Lane.SLOW, 10 * SECOND));

        assertThat(ids(schedule.start(10 * SECOND, 100))).containsExactly("hung8", "turning");
    }

    @Test
    void aHubThatHasOnlyFollowedTheResultsKeepsTheLanesApartToo() {
        put("healthy", CheckFailure.UNCHECKED, 0);
        put("healthy", null, 0);
        for (CheckFailure result : List.of(CheckFailure.UNCHECKED, SILENT)) {
            IntStream.range(0, 100).forEach(i -> put("hung" + i, result, SECOND));
        }

        assertThat(ids(schedule.start(SECOND, 100))).hasSize(9).contains("healthy");
    }

    @Test
    void checksThatBeganTogetherSpreadOut() {
        IntStream.range(0, 800).forEach(i -> put("e" + i, null, 0));
        for (int i = 0; i < 100; i++) {
            schedule.start(0, 100).forEach(run -> schedule.finish(run, CheckSchedule.Lane.ANSWERING, 0));
        }

        List<Integer> perTenthOfASecond = new ArrayList<>();
        for (long now = 44 * SECOND / 10; now <= 55 * SECOND / 10; now += SECOND / 10) {
            int started = 0;
            for (List<CheckSchedule.Run> runs = schedule.start(now, 100);
                    !runs.isEmpty();
                    runs = schedule.start(now, 100)) {
                runs.forEach(run -> schedule.finish(run, CheckSchedule.Lane.ANSWERING, 100 * SECOND));
                started += runs.size();
            }
            perTenthOfASecond.add(started);
        }
        assertThat(perTenthOfASecond).startsWith(0).allMatch(count -> count < 200);
        assertThat(perTenthOfASecond.stream().mapToInt(count -> count).sum()).isEqualTo(800);
    }

    @Test
    void aNewReasonForTheSameFailureIsStoredOnceAMinuteAtMost() {
        put("a", REFUSED, 0);
        CheckSchedule.Task task = schedule.start(0, 1).getFirst().task();

        assertThat(schedule.count(task, new CheckFailure("other"), 59 * SECOND)).isFalse();
        assertThat(schedule.count(task, REFUSED, 60 * SECOND)).isFalse();
        assertThat(schedule.count(task, new CheckFailure("other"), 60 * SECOND)).isTrue();
    }

    @Test
    void oneThatIsRemovedWhileItRunsDoesNotRunAgain() {
        put("a", null, 0);
        CheckSchedule.Run run = schedule.start(0, 1).getFirst();

        schedule.apply(new Rule.OfStatic(ServiceKey.of("s"), "a", null), 0);
        schedule.finish(run, CheckSchedule.Lane.ANSWERING, 0);

        assertThat(schedule.start(100 * SECOND, 100)).isEmpty();
    }
}
