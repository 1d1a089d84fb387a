package dev.muster.tests.torture.promise;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each history keeps its promise until one more event breaks it. Events are set apart by semicolons. */
class PromiseTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        REGISTRATIONS_KEPT | 2 c WRITE from=1 id=a label=a:1 acknowledged=true; 4 x AUDIT from=3 ledger=a:1 | 6 x AUDIT from=5 ledger=
        REGISTRATIONS_KEPT | 2 c WRITE from=1 id=a label=a:1 acknowledged=true; 5 c WRITE from=3 id=a label=a:2 acknowledged=true; 6 x AUDIT from=4 ledger=a:1 | 8 x AUDIT from=7 ledger=a:1
        REGISTRATIONS_KEPT | 2 c WRITE from=1 id=a label=a:1 acknowledged=false; 4 x AUDIT from=3 ledger=a:1; 6 c WRITE from=5 id=a label= acknowledged=true | 8 x AUDIT from=7 ledger=a:1
        ONE_HUB | 2 s ACCEPTED from=1 hub=a; 5 s ACCEPTED from=4 hub=b; 6 s ACCEPTED from=3 hub=a | 8 s ACCEPTED from=7 hub=a
        CREDENTIALS_KEPT | 2 s ACCEPTED from=1 hub=a | 3 s REFUSED answer=401
        REVISIONS_RISE | 2 r LOOKUP from=1 hub=a caught_up=false revision=7 labels=p; 4 r LOOKUP from=3 hub=b caught_up=false revision=6 labels= | 6 r LOOKUP from=5 hub=a caught_up=false revision=6 labels=
        REVISIONS_RISE | 2 r LOOKUP from=1 hub=a caught_up=false revision=7 labels=p; 4 r LOOKUP from=1 hub=b caught_up=true revision=6 labels= | 6 r LOOKUP from=5 hub=b caught_up=true revision=6 labels=
        REVISIONS_RISE | 2 r LOOKUP from=1 hub=a caught_up=true revision=7 labels=p | 4 r LOOKUP from=3 hub=b caught_up=true revision=7 labels=q
        STALE_REFUSED | 1 f FORGERY request=r status=401 | 2 f FORGERY request=r status=204
        NO_FALSE_EVICTION | 1 x AUDIT from=0 nodes=p,q holds=; 3 s FAULT from=2 target=q; 4 x AUDIT from=3 nodes=p holds= | 5 x AUDIT from=4 nodes= holds=
        NO_FALSE_EVICTION | 2 x AUDIT from=1 nodes=p holds=; 3 x AUDIT from=1 nodes= holds=; 5 x AUDIT from=4 nodes=p holds= | 6 x AUDIT from=3 nodes= holds=
        NO_FALSE_EVICTION | 1 c VIEW service=nodes labels=p; 2 c VIEW service=nodes labels=p,q | 3 c VIEW service=nodes labels=q
        CALLS_ACCOUNTED_FOR | 1 c CALL call=1; 2 p RAN call=1; 3 c ANSWER call=1 outcome=ANSWERED | 4 q RAN call=1
        CALLS_ACCOUNTED_FOR | 1 c CALL call=1; 3 c ANSWER call=1 outcome=NOT_RUN | 4 p RAN call=1
        CALLS_ACCOUNTED_FOR | 1 c CALL call=1; 3 s FAULT from=2 fault=KILL target=c | 4 d CALL call=2
        CALLS_ACCOUNTED_FOR | 1 c CALL call=1; 3 s FAULT from=2 fault=KILL target=provider1; 4 c ANSWER call=1 outcome=UNKNOWN | 2 provider2 RAN call=1
        CALLS_ACCOUNTED_FOR | 1 c CALL call=1; 5 c VIEW service=nodes labels=p; 6 p RAN call=1; 7 c ANSWER call=1 outcome=UNKNOWN detail=within | 0 c VIEW service=nodes labels=p
            VIEWS_CONVERGE | 1 auditor AFTER nodes= holds= ledger=a; 1 caller0 AFTER nodes= holds= ledger=a | 1 caller1 AFTER nodes= holds= ledger=STALE
        VIEWS_CONVERGE | 1 auditor AFTER nodes= holds= ledger= | 1 provider0 AFTER threads=1
        NO_LEAK | 1 hub0 BEFORE threads=9 sockets=9 heap_kib=9; 2 hub0 AFTER threads=9 sockets=9 heap_kib=9 | 2 hub1 AFTER threads=9 sockets=19 heap_kib=9
        NO_LEAK | 0 t STORE store=CLUSTER; 1 hub0 BEFORE threads=9 sockets=20 heap_kib=9; 1 hub1 BEFORE threads=9 sockets=20 heap_kib=9; 2 hub0 AFTER threads=1 sockets=1 heap_kib=9 | 2 hub1 AFTER threads=9 sockets=49 heap_kib=9
        NO_CRASH | 1 hub0 EXIT status=0 asked=false; 2 caller0 EXIT status=137 asked=true | 3 caller1 EXIT status=0 asked=false
        NO_CRASH | 0 t STORE store=CLUSTER; 1 hub0 EXIT status=0 asked=true | 2 hub1 EXIT status=0 asked=false
        """)
    void oneEventBreaksIt(Promise promise, String keeping, String breaking) {
        History history = new History(
                Stream.of(keeping.split("; ")).map(PromiseTest::event).toList());
        assertThat(promise.judge(history)).matches(Verdict::holds);

        history.add(event(breaking));

        assertThat(promise.judge(history).breaches()).isNotEmpty();
    }

    @Test
    void anEmptyHistoryProvesNothing() {
        assertThat(Promise.values())
                .noneMatch(promise -> promise.judge(new History(List.of())).holds());
    }

    private static Event event(String words) {
        return Event.parse(words.replace(' ', '\t'));
    }
}
