package dev.muster.tests.torture.promise;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Small histories, with times in seconds. The hub and the caller have served since long before. */
class WithdrawalsTest {
    private static final Pattern TIME = Pattern.compile("(?<=^|from=)[0-9]+");
    private static final String START = "0 hub0#1 SERVING; 1 caller0#1 SERVING";

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        released before the confirmation | 20 | 22 | CONFIRMED   | 0
        open at the confirmation         | 20 | 24 | CONFIRMED   | 1
        begun after it                   | 24 | 25 | CONFIRMED   | 1
        after an unconfirmed one         | 24 | 25 | UNCONFIRMED | 0
        after one that timed out         | 20 | 25 | TIMED_OUT   | 0
        """)
    void onlyAPickThatOutlastsAConfirmationIsABreach(String name, int from, int to, String outcome, int breaches) {
        assertThat(breaches(pick(from, to, "a1"), withdrawal(21, 23, "a1", outcome)))
                .hasSize(breaches);
    }

    @Test
    void aConfirmationDoesNotCoverALaterListingOfItsId() {
        String first = withdrawal(21, 22, "a1", "CONFIRMED");
        String second = withdrawal(30, 31, "a2", "CONFIRMED");

        assertThat(breaches(first, pick(24, 25, "a2"), second)).isEmpty();
        assertThat(breaches(first, pick(24, 25, "a1"), second)).hasSize(1);
    }

    @Test
    void aConfirmationCoversAnEarlierListingOfItsId() {
        String first = withdrawal(21, 22, "a1", "TIMED_OUT");
        String second = withdrawal(30, 31, "a2", "CONFIRMED");

        assertThat(breaches(first, pick(20, 29, "a1"), second)).isEmpty();
        assertThat(breaches(first, pick(20, 32, "a1"), second)).hasSize(1);
    }

    @Test
    void aConfirmationCoversItsOwnServiceAlone() {
        assertThat(breaches(
                        withdrawal(21, 22, "a1", "CONFIRMED"),
                        pick(24, 25, "a1").replace("nodes", "holds")))
                .isEmpty();
    }

    @Test
    void aPickThatIsNeverReleasedEndsWithItsCaller() {
        String events = "20 caller0#1 PICK pick=1 service=nodes label=a1; 30 caller0#1 EXIT; 31 caller0#2 CALL call=1";
        String confirmed = withdrawal(21, 23, "a1", "CONFIRMED");

        assertThat(breaches(events, confirmed, "22 caller0#1 CALL call=2")).isEmpty();
        assertThat(breaches(events, confirmed, "24 caller0#1 CALL call=2")).hasSize(1);
    }

    @Test
    void aNodesPickIsOpenWhileTheHandlerOfAnAnsweredCallRuns() {
        String run = "20 a1 RAN call=1; 24 a1 FINISHED call=1; 27 caller0#1 ANSWER call=1 outcome=";

        assertThat(breaches(run + "ANSWERED", withdrawal(21, 23, "a1", "CONFIRMED")))
                .hasSize(1);
        assertThat(breaches(run + "ANSWERED", withdrawal(21, 25, "a1", "CONFIRMED")))
                .isEmpty();
        assertThat(breaches(run + "UNKNOWN", withdrawal(21, 23, "a1", "CONFIRMED")))
                .isEmpty();
    }

    /** Each withdrawal is confirmed a second after it begins, and the caller picks its endpoint after that. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        cut for less than the memory | false | 300 | 400 s FAULT from=20 fault=REFUSE target=caller0#1
        cut for longer               | true  | 330 | 400 s FAULT from=20 fault=REFUSE target=caller0#1
        cut twice with no break      | true  | 330 | 200 s FAULT from=20 fault=REFUSE target=caller0#1; 400 s FAULT from=201 fault=PAUSE target=caller0#1
        cut twice, far apart         | false | 330 | 200 s FAULT from=20 fault=REFUSE target=caller0#1; 400 s FAULT from=220 fault=PAUSE target=caller0#1
        back since a long cut        | false | 430 | 400 s FAULT from=20 fault=REFUSE target=caller0#1
        cut through a new hub's warm-up | true | 60 | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller0#1
        cut before it found the new hub | true | 60 | 50 hub1#1 SERVING; 70 s FAULT from=51 fault=PARTITION target=caller0#1
        on its way back from that    | true  | 72  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller0#1
        long overdue from that       | false | 80  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller0#1
        kept away by the hub since   | true  | 80  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller0#1; 79 s FAULT from=70 fault=PAUSE target=hub1#1
        confirmed within the warm-up | false | 52  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller0#1
        cut after the warm-up        | false | 66  | 50 hub1#1 SERVING; 70 s FAULT from=59 fault=PARTITION target=caller0#1
        confirmed by the earlier hub | false | 47  | 50 hub1#1 SERVING; 70 s FAULT from=40 fault=PARTITION target=caller0#1
        cut once it knew the new hub | false | 60  | 50 hub1#1 SERVING; 51 p LISTING label=b; 52 caller0#1 PICK pick=2 service=churn label=b; 70 s FAULT from=53 fault=PARTITION target=caller0#1
        only the hub had a fault     | false | 60  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PAUSE target=hub0#1
        another caller was cut       | false | 60  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=PARTITION target=caller1#1
        only its node was cut        | false | 60  | 50 hub1#1 SERVING; 70 s FAULT from=45 fault=CUT_NODE target=caller0#1
        """)
    void onlyACallerThatNoHubCouldKnowIsExcused(String name, boolean excused, int at, String events) {
        History history = history(events, withdrawal(at, at + 1, "a1", "CONFIRMED"), pick(at + 2, at + 3, "a1"));

        assertThat(Promise.CONFIRMED_IS_TRUE.judge(history).holds()).isEqualTo(excused);
        assertThat(Withdrawals.coverage(history)).isEqualTo(new Withdrawals.Coverage(1, 0, excused ? 1 : 0));
    }

    @Test
    void aRunWithNoConfirmationProvesNothing() {
        History unconfirmed = history(pick(20, 22, "a1"), withdrawal(21, 23, "a1", "UNCONFIRMED"));
        History confirmed = history(pick(20, 22, "a1"), withdrawal(21, 23, "a1", "CONFIRMED"));

        assertThat(Promise.CONFIRMED_IS_TRUE.judge(unconfirmed).holds()).isFalse();
        assertThat(Promise.CONFIRMED_IS_TRUE.judge(confirmed).holds()).isTrue();
        assertThat(Withdrawals.coverage(confirmed)).isEqualTo(new Withdrawals.Coverage(1, 1, 0));
    }

    private static String pick(int from, int to, String label) {
        return "%d caller0#1 PICK pick=1 service=nodes label=%s; %d caller0#1 RELEASE pick=1"
                .formatted(from, label, to);
    }

    private static String withdrawal(int from, int to, String label, String outcome) {
        return "%d p WITHDRAWAL from=%d service=nodes id=a label=%s outcome=%s".formatted(to, from, label, outcome);
    }

    private static List<String> breaches(String... events) {
        return Promise.CONFIRMED_IS_TRUE.judge(history(events)).breaches();
    }

    private static History history(String... events) {
        return new History(Stream.of((START + "; " + String.join("; ", events)).split("; "))
                .map(words -> TIME.matcher(words)
                        .replaceAll(time -> String.valueOf(SECONDS.toNanos(Long.parseLong(time.group())))))
                .map(words -> Event.parse(words.replace(' ', '\t')))
                .toList());
    }
}
