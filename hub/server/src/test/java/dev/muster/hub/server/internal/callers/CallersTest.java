package dev.muster.hub.server.internal.callers;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static dev.muster.discovery.Withdrawal.Outcome.TIMED_OUT;
import static dev.muster.discovery.Withdrawal.Outcome.UNCONFIRMED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Withdrawal;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallersTest implements Callers.Effects {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final List<UUID> disconnected = new ArrayList<>();
    private final List<UUID> notified = new ArrayList<>();
    private Callers callers = hub(100, 100);
    private long now;
    private long seq;

    private Callers hub(int maxDisconnected, int maxFollows) {
        Duration warmUp = Simulation.WARM_UP;
        return new Callers(
                Simulation.limits(Simulation.MEMORY, warmUp, maxDisconnected, maxFollows)
                        .get(),
                this,
                -warmUp.toNanos());
    }

    @Override
    public void notify(UUID caller, PendingWithdrawal withdrawal) {
        notified.add(caller);
    }

    @Override
    public void disconnect(UUID caller) {
        disconnected.add(caller);
    }

    private UUID follower(String name) {
        UUID id = UUID.nameUUIDFromBytes(new byte[] {(byte) name.hashCode()});
        callers.connected(id, name, Client.HUB);
        callers.heard(id, ++seq);
        follow(id, "s");
        callers.resume(id, Set.of(ServiceKey.of("s")), now);
        return id;
    }

    private boolean follow(UUID id, String service) {
        Callers.Room room = callers.reserve(id, 1);
        callers.release(room);
        if (room.follows() == 1) {
            callers.follow(id, ServiceKey.of(service));
        } else {
            callers.followRefused(ServiceKey.of(service), now);
        }
        return room.follows() == 1;
    }

    private PendingWithdrawal withdraw(String service, boolean willRepeat) {
        return callers.withdraw(
                new WithdrawalRequest(
                        ServiceKey.of(service),
                        "a",
                        WithdrawalRequest.Exit.BY_CHANGE,
                        TIMEOUT,
                        willRepeat ? TIMEOUT : Duration.ZERO,
                        List.of()),
                now);
    }

    private PendingWithdrawal withdraw() {
        return withdraw("s", false);
    }

    private void answer(UUID caller, PendingWithdrawal withdrawal, Callers.Answer answer) {
        callers.heard(caller, ++seq);
        callers.answered(caller, withdrawal.ticket(), answer);
    }

    private void pass(Duration time) {
        now += time.toNanos();
        callers.tick(now);
    }

    private static Withdrawal ended(PendingWithdrawal withdrawal, Withdrawal.Outcome outcome, String... names) {
        assertThat(withdrawal.result()).isDone();
        Withdrawal result = withdrawal.result().resultNow();
        assertThat(result.outcome()).as("%s", result).isEqualTo(outcome);
        assertThat(result.waitingFor()).containsExactly(names);
        return result;
    }

    @Test
    void aCallerThatIsAwayIsNamedUntilTheMemoryEnds() {
        callers.disconnected(follower("cart"), now);
        pass(Simulation.MEMORY.minusNanos(1));
        assertThat(ended(withdraw(), UNCONFIRMED, "cart").reason().orElseThrow())
                .startsWith("\"cart\" lost the hub with no goodbye");
        ended(withdraw("other", false), CONFIRMED);
        pass(Duration.ofNanos(1));
        ended(withdraw(), CONFIRMED);
    }

    @Test
    void theOthersAreStillAwaitedAndOneThatReturnsMeanwhileIsAsked() {
        callers.disconnected(follower("cart"), now);
        UUID shop = follower("shop");
        pass(Simulation.GRACE);
        PendingWithdrawal withdrawal = withdraw();
        assertThat(withdrawal.awaitedNames(9)).containsExactly("shop");

        UUID cart = follower("cart");
        UUID stranger = follower("stranger");
        assertThat(notified).containsExactly(shop, cart, stranger);
        notified.forEach(caller -> answer(caller, withdrawal, Callers.Answer.RELEASED));
        ended(withdrawal, CONFIRMED);
    }

    @Test
    void aSilentCallerSlowsOneWithdrawalAndIsNamedByTheRest() {
        UUID frozen = follower("frozen");
        PendingWithdrawal first = withdraw();
        pass(TIMEOUT.dividedBy(2));
        PendingWithdrawal overlapping = withdraw();
        pass(TIMEOUT.dividedBy(2));
        ended(first, TIMED_OUT, "frozen");
        assertThat(disconnected).containsExactly(frozen);

        IntStream.range(0, 120).forEach(deploy -> {
            assertThat(ended(withdraw(), UNCONFIRMED, "frozen").reason().orElseThrow())
                    .contains("stopped answering");
            pass(Duration.ofSeconds(2));
        });
        ended(overlapping, UNCONFIRMED, "frozen");
    }

    @Test
    void reconnectingDoesNotEndASilenceButAMessageDoes() {
        UUID mute = follower("mute");
        withdraw();
        pass(TIMEOUT);
        callers.connected(mute, "mute", Client.HUB);
        ended(withdraw(), UNCONFIRMED, "mute");
        follower("mute");
        assertThat(withdraw().result()).isNotDone();
    }

    @Test
    void aBusyCallerIsNeverTakenForSilent() {
        UUID busy = follower("busy");
        for (int deploy = 0; deploy < 3; deploy++) {
            PendingWithdrawal withdrawal = withdraw();
            answer(busy, withdrawal, Callers.Answer.IN_USE);
            pass(TIMEOUT);
            assertThat(ended(withdrawal, TIMED_OUT, "busy").reason().orElseThrow())
                    .contains("still had a call open");
        }
        assertThat(disconnected).isEmpty();
    }

    @Test
    void neitherAShortTimeoutNorOneThatIsRepeatedMakesACallerSilent() {
        follower("cart");
        callers.timeOut(withdraw().ticket(), now += 1_000_000);
        PendingWithdrawal partOfALongerWait = withdraw("s", true);
        pass(TIMEOUT);
        ended(partOfALongerWait, TIMED_OUT, "cart");
        assertThat(disconnected).isEmpty();
        assertThat(withdraw().result()).isNotDone();
    }

    @Test
    void anExitingCallerCountsUntilItsConnectionEnds() {
        UUID exiting = follower("exiting");
        callers.leaving(exiting, now);
        PendingWithdrawal withdrawal = withdraw();
        assertThat(withdrawal.result()).isNotDone();
        callers.disconnected(exiting, now);
        ended(withdrawal, CONFIRMED);
    }

    @Test
    void oneThatIsCutOffWhileItFinishesItsWorkHasItsGraceToComeBack() {
        UUID draining = follower("draining");
        callers.leaving(draining, now);
        pass(Duration.ofSeconds(2));
        callers.disconnected(draining, now);
        PendingWithdrawal withdrawal = withdraw();
        pass(Simulation.GRACE.minusNanos(1));
        answer(follower("draining"), withdrawal, Callers.Answer.IN_USE);
        assertThat(withdrawal.result()).isNotDone();

        callers.disconnected(draining, now);
        PendingWithdrawal impatient = withdraw();
        pass(Duration.ofSeconds(1));
        callers.timeOut(impatient.ticket(), now);
        pass(Simulation.GRACE.minusSeconds(1));
        ended(withdrawal, CONFIRMED);
        ended(withdraw(), CONFIRMED);
    }

    @Test
    void oneThatFreezesWhileExitingHasSaidNoGoodbye() {
        callers.leaving(follower("exiting"), now);
        withdraw();
        pass(TIMEOUT);
        ended(withdraw(), UNCONFIRMED, "exiting");
    }

    @Test
    void aCallerThatThereIsNoRoomToRememberStillPreventsConfirmation() {
        callers = hub(1, 100);
        callers.disconnected(follower("first"), now);
        UUID second = follower("second");
        callers.disconnected(second, now);
        callers.goodbye(second);
        assertThat(ended(withdraw(), UNCONFIRMED).reason().orElseThrow()).contains("max_watches");
        ended(withdraw("other", false), CONFIRMED);
        pass(Simulation.MEMORY);
        ended(withdraw(), CONFIRMED);
    }

    @Test
    void aClientThatFollowsMuchMakesTheHubForgetNobodyElsesCallersAndLeavesThemRoom() {
        callers = hub(100, 64);
        callers.disconnected(follower("crashed"), now);
        UUID greedy = UUID.randomUUID();
        callers.connected(greedy, "greedy", new Client(null, InetAddress.getLoopbackAddress()));

        assertThat(IntStream.range(0, 100).filter(n -> follow(greedy, "g" + n))).hasSize(55);

        callers.disconnected(greedy, now);
        UUID restarted = UUID.randomUUID();
        callers.connected(restarted, "greedy", new Client(null, InetAddress.getLoopbackAddress()));
        assertThat(follow(restarted, "g"))
                .as("its own remembered caller gives way")
                .isTrue();

        pass(Simulation.GRACE);
        ended(withdraw(), UNCONFIRMED, "crashed");
        UUID other = UUID.randomUUID();
        callers.connected(other, "other", new Client("a token", InetAddress.getLoopbackAddress()));
        assertThat(follow(other, "t")).isTrue();
    }

    @Test
    void rememberedCallersGiveWayToLiveOnesAndARefusedOneIsNotOverlooked() {
        callers = hub(100, 1);
        callers.disconnected(follower("crashed"), now);
        UUID live = follower("live");
        assertThat(callers.followedBy(live)).containsExactly(ServiceKey.of("s"));

        assertThat(follow(live, "t")).isFalse();
        assertThat(ended(withdraw("t", false), UNCONFIRMED).reason().orElseThrow())
                .contains("max_follows");
    }

    @Test
    void aHubThatRefusedWatchesWarmsUpAgain() {
        callers.watchesRefused(now);
        pass(Simulation.WARM_UP.minusNanos(1));
        ended(withdraw(), UNCONFIRMED);
        pass(Duration.ofNanos(1));
        ended(withdraw(), CONFIRMED);
    }

    @Test
    void theReasonStaysShortAndOnOneLine() {
        List.of("a\nb", "c", "d", "e", "f").forEach(name -> callers.disconnected(follower(name), now));
        pass(Simulation.GRACE);
        assertThat(withdraw().result().resultNow().reason().orElseThrow())
                .startsWith("\"a\\u000ab\", \"c\", \"d\" and 2 more lost the hub");
    }
}
