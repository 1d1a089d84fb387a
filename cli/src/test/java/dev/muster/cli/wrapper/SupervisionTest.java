package dev.muster.cli.wrapper;

import static dev.muster.cli.wrapper.Signals.CONT;
import static dev.muster.cli.wrapper.Signals.HUP;
import static dev.muster.cli.wrapper.Signals.INT;
import static dev.muster.cli.wrapper.Signals.KILL;
import static dev.muster.cli.wrapper.Signals.QUIT;
import static dev.muster.cli.wrapper.Signals.TERM;
import static dev.muster.cli.wrapper.Signals.USR1;
import static dev.muster.cli.wrapper.Signals.WINCH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.wrapper.ProcessTree.Member;
import dev.muster.cli.wrapper.Supervision.Effect;
import dev.muster.cli.wrapper.Supervision.Event;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SupervisionTest {
    private static final Duration TIMEOUT = StopPolicy.DEFAULT_TIMEOUT;
    private static final int WRAPPER = 5;
    private static final Member SHELL = process(10, WRAPPER);
    private static final Member SERVER = process(11, 10, TERM, HUP, QUIT, WINCH);
    private static final Member WORKER = process(12, 11, TERM, HUP, QUIT, WINCH);
    private static final Member ORPHANED_SERVER = process(11, WRAPPER, TERM, HUP, QUIT, WINCH);
    private static final Member SUCCESSOR = process(20, WRAPPER, TERM, HUP);
    private static final List<Effect> WITHDRAW = List.of(new Effect.Withdraw());

    private long nanos;
    private Supervision supervision = supervise(TERM);
    private List<Member> alive = List.of(SHELL, SERVER, WORKER);

    private static Member process(int pid, int parent, int... handled) {
        long set = 0;
        for (int signal : handled) {
            set |= 1L << (signal - 1);
        }
        return new Member(pid, parent, pid, set, false);
    }

    private static List<Effect> terminate(int... pids) {
        return IntStream.of(pids)
                .boxed()
                .<Effect>flatMap(pid -> Stream.of(new Effect.Signal(pid, TERM), new Effect.Signal(pid, CONT)))
                .toList();
    }

    private Supervision supervise(int stopSignal) {
        return new Supervision(SHELL.pid(), new StopPolicy(stopSignal, TIMEOUT), () -> nanos);
    }

    private List<Effect> on(Event event) {
        return supervision.step(event, new ProcessTree(alive, alive.isEmpty()));
    }

    private List<Effect> signal(int signal) {
        return on(new Event.Signalled(signal));
    }

    private List<Effect> after(Duration time) {
        nanos += time.toNanos();
        return on(new Event.Tick());
    }

    private List<Effect> exit(Member process, int status, Member... left) {
        alive = List.of(left);
        return on(new Event.Exited(process.pid(), status));
    }

    @Test
    void nothingIsSignalledUntilTheWithdrawalEndsAndTheTimeoutRunsFromThere() {
        assertThat(signal(INT)).isEqualTo(WITHDRAW);
        assertThat(after(TIMEOUT.multipliedBy(2))).isEmpty();
        assertThat(on(new Event.Unlisted())).isEqualTo(terminate(10, 11));
        assertThat(exit(SHELL, 143, ORPHANED_SERVER)).isEmpty();
        assertThat(after(TIMEOUT.minusMillis(1))).isEmpty();
        assertThat(after(Duration.ofMillis(1))).endsWith(new Effect.SignalAll(KILL));
        exit(SERVER, 137);
        assertThat(after(Duration.ZERO)).containsExactly(new Effect.Exit(143));
    }

    @Test
    void aProcessThatStartsDuringTheStopIsSignalledOnlyOnceTheEarlierOnesHaveEnded() {
        signal(TERM);
        on(new Event.Unlisted());
        exit(SHELL, 143, ORPHANED_SERVER, process(13, 11));
        assertThat(after(Duration.ofSeconds(1))).isEmpty();
        exit(SERVER, 0, process(13, WRAPPER));
        assertThat(after(Duration.ZERO)).isEqualTo(terminate(13));
        assertThat(after(Duration.ofSeconds(1))).isEmpty();
    }

    @Test
    void aWorkerIsLeftToItsMasterUntilThatEndsOrTimeRunsShort() {
        alive = List.of(SHELL, SERVER, WORKER, process(13, 11));
        signal(TERM);
        on(new Event.Unlisted());
        exit(SHELL, 143, ORPHANED_SERVER, WORKER, process(13, 11));
        assertThat(after(Duration.ofSeconds(9))).isEmpty();
        alive = List.of(ORPHANED_SERVER, WORKER, process(13, WRAPPER));
        assertThat(after(Duration.ZERO)).isEqualTo(terminate(13));
        assertThat(after(Duration.ofSeconds(1))).isEqualTo(terminate(12));
        assertThat(after(Duration.ofSeconds(1))).isEmpty();
    }

    @Test
    void whereNoProcessCanBeListedTheCommandsGroupIsSignalled() {
        signal(TERM);
        assertThat(supervision.step(new Event.Unlisted(), new ProcessTree(List.of(), false)))
                .containsExactly(new Effect.SignalAll(TERM));
    }

    @Test
    void aProcessThatCannotBeKilledIsNamedAndFailsTheWrapper() {
        signal(TERM);
        on(new Event.Unlisted());
        exit(SHELL, 0, ORPHANED_SERVER);
        after(TIMEOUT);
        assertThat(after(Duration.ofSeconds(1))).containsExactly(new Effect.SignalAll(KILL));
        assertThat(after(Supervision.KILL_TIMEOUT))
                .containsExactly(new Effect.Log("these processes cannot be killed: [11]"), new Effect.Exit(1));
    }

    @Test
    void aSecondStopNeverOvertakesTheWithdrawalAndIsPassedOnUnlessItIsAnEcho() {
        signal(TERM);
        after(Supervision.SAME_STOP);
        assertThat(signal(TERM)).singleElement().isInstanceOf(Effect.Log.class);
        on(new Event.Unlisted());
        assertThat(signal(TERM)).isEmpty();
        after(Supervision.SAME_STOP);
        assertThat(signal(INT)).containsExactly(new Effect.SignalAll(INT));
    }

    @Test
    void aSignalGoesPastTheShellAndSparesTheWorkersOrElseToTheCommand() {
        assertThat(signal(HUP)).containsExactly(new Effect.Signal(SERVER.pid(), HUP));
        assertThat(signal(WINCH)).containsExactly(new Effect.Signal(SERVER.pid(), WINCH));
        assertThat(signal(USR1)).containsExactly(new Effect.Signal(SHELL.pid(), USR1));
        alive = List.of(SHELL, ORPHANED_SERVER, WORKER);
        assertThat(signal(HUP)).containsExactly(new Effect.Signal(SERVER.pid(), HUP));
    }

    @Test
    void quitIsSentOnAfterTheWithdrawalAndAServerThatStaysGetsTermBeforeKill() {
        assertThat(signal(QUIT)).isEqualTo(WITHDRAW);
        assertThat(on(new Event.Unlisted())).containsExactly(new Effect.Signal(SERVER.pid(), QUIT));
        assertThat(after(Duration.ofSeconds(9))).isEmpty();
        assertThat(after(Duration.ofSeconds(1))).containsExactlyInAnyOrderElementsOf(terminate(10, 11, 12));
    }

    @Test
    void aChosenStopSignalBothStopsTheWrapperAndStandsForTerm() {
        for (int received : List.of(WINCH, TERM)) {
            supervision = supervise(WINCH);
            assertThat(signal(received)).isEqualTo(WITHDRAW);
            assertThat(on(new Event.Unlisted())).containsExactly(new Effect.Signal(SERVER.pid(), WINCH));
        }
    }

    @Test
    void aShellThatEndsFirstTakesItsServerWithIt() {
        on(new Event.Ready());
        assertThat(exit(SHELL, 0, ORPHANED_SERVER, WORKER)).isEqualTo(WITHDRAW);
        assertThat(on(new Event.Unlisted())).isEqualTo(terminate(11));
    }

    @Test
    void aNewMainProcessThatAnswersTakesOver() {
        on(new Event.Ready());
        assertThat(exit(SHELL, 0, SUCCESSOR)).isEmpty();
        assertThat(after(Supervision.HANDOVER)).containsExactly(new Effect.Check());
        assertThat(on(new Event.Checked(true))).singleElement().isInstanceOf(Effect.Log.class);
        assertThat(exit(SUCCESSOR, 4)).isEqualTo(WITHDRAW);
        on(new Event.Unlisted());
        assertThat(after(Duration.ZERO)).containsExactly(new Effect.Exit(4));
    }

    @Test
    void aLeftoverThatDoesNotAnswerIsStoppedAndTheCommandsStatusStands() {
        on(new Event.Ready());
        exit(SHELL, 0, SUCCESSOR);
        after(Supervision.HANDOVER);
        assertThat(on(new Event.Checked(false))).isEqualTo(WITHDRAW);
        on(new Event.Unlisted());
        exit(SUCCESSOR, 143);
        assertThat(after(Duration.ZERO)).containsExactly(new Effect.Exit(0));
    }

    @Test
    void aMainProcessThatCrashesHasNoSuccessor() {
        on(new Event.Ready());
        assertThat(exit(SHELL, 139, SUCCESSOR)).isEqualTo(WITHDRAW);
    }
}
