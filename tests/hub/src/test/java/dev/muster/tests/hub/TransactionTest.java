package dev.muster.tests.hub;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.testkit.FaultStore.Call;
import dev.muster.hub.testkit.FaultStore.Fault;
import dev.muster.hub.testkit.Gate;
import dev.muster.hub.testkit.HubStoreContract;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.net.Socket;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every way that a registration or an unregistration can fail, in both locking modes. */
@ParameterizedClass(name = "per owner: {0}")
@ValueSource(booleans = {true, false})
class TransactionTest extends HubFixture {
    private static final String FIRST = "{'services':['first'],'ledger':{'amount':1}}";
    private static final String SECOND = "{'services':['second'],'ledger':{'amount':2}}";

    private final boolean perOwner;
    private final Ledger ledger;
    private Owner prior;

    TransactionTest(boolean perOwner) {
        this.perOwner = perOwner;
        this.ledger = new Ledger(perOwner);
    }

    private void begin(Object... settings) {
        set(settings);
        start(ledger);
        prior = newOwner().register(FIRST);
        ledger.log.clear();
    }

    private void assertPriorKept() {
        prior.heartbeat().is(200);
        assertThat(ledger.state.get(prior.instanceId())).hasValue(new Ledger.Entry(1));
        open.get("/v1/services").isJson("{'services':['first']}");
        assertThat(ledger.staged).hasValue(0);
    }

    private void assertPriorGone() {
        prior.heartbeat().isError(404, "not_found");
        assertThat(ledger.state.get(prior.instanceId())).isEmpty();
        open.get("/v1/services").isJson("{'services':[]}");
        assertThat(ledger.staged).hasValue(0);
        prior.with(null).register();
    }

    /** Starts a re-registration and returns once it has stopped at the gate. */
    private Future<Answer> replaceUpTo(Gate gate) throws InterruptedException {
        closing(gate);
        Future<Answer> answer = async(() -> prior.tryRegister(SECOND));
        gate.awaitReached();
        return answer;
    }

    @Test
    void aReplacementRunsTheHooksInOrderAndRotatesTheCredential() {
        begin();
        Owner next = prior.register(SECOND);
        assertThat(ledger.log)
                .containsExactly("ledger.admit", "ledger.prepare", "ledger.commit", "ledger.onRegistered");
        prior.heartbeat().isError(401, "unauthorized").hasReason("replaced");
        assertThat(ledger.state.get(prior.instanceId())).hasValue(new Ledger.Entry(2));
        next.register("{}");
        assertThat(ledger.state.get(prior.instanceId())).isEmpty();
        assertThat(open.get("/v1/status").field("locking")).isEqualTo(perOwner ? "per_owner" : "hub_wide");
    }

    @Test
    void aPayloadThatDoesNotFitIsRefusedBeforeAnyHook() {
        begin();
        for (String payloads : List.of(
                "{'other':1}",
                "{'ledger':null}",
                "{'ledger':{'amount':null}}",
                "{'ledger':{'amount':1.5}}",
                "{'services':null}",
                "{'services':['a/b']}",
                "{'services':'a'}")) {
            prior.tryRegister(payloads).isError(400, "bad_request");
        }
        assertThat(ledger.log).isEmpty();
        assertPriorKept();
    }

    @Test
    void admitAndPrepareRefuseWithTheirOwnCodeOrCrashWith500() {
        begin();
        for (String hook : List.of("admit", "prepare")) {
            for (ErrorCode code :
                    List.of(ErrorCode.BAD_REQUEST, ErrorCode.CONFLICT, ErrorCode.UNAVAILABLE, ErrorCode.INTERNAL)) {
                ledger.once(hook, () -> {
                    throw new HubException(code, "refused");
                });
                prior.tryRegister(SECOND)
                        .isError(code.httpStatus(), code.wireName())
                        .says("refused");
            }
            ledger.crashIn(hook);
            prior.tryRegister(SECOND).isError(500, "internal");
            assertPriorKept();
        }
    }

    @Test
    void admitAnswersAheadOfTheCredentialCheck() {
        begin();
        ledger.once("admit", () -> {
            throw new MalformedException("refused");
        });
        prior.with(null).tryRegister().isError(400, "bad_request");
    }

    @Test
    void aLaterExtensionsRefusalUndoesAnEarlierOnesPrepare() {
        Ledger later = new Ledger("later", perOwner, ledger.log);
        start(ledger, later);
        later.crashIn("prepare");
        ledger.log.clear();
        newOwner().tryRegister().is(500);
        assertThat(ledger.log)
                .containsExactly("ledger.admit", "later.admit", "ledger.prepare", "later.prepare", "ledger.undo");
    }

    @Test
    void aPrepareThatTimesOutIsUndoneWhenItReturns() throws Exception {
        begin("step_timeout_ms", 400);
        Gate gate = ledger.gate("prepare");
        replaceUpTo(gate).get().isError(503, "unavailable");
        assertPriorKept();
        gate.open();
        await().until(() -> ledger.log.contains("ledger.undo"));
        assertPriorKept();
    }

    @Test
    void aChangeWaitsForItsOwnersLockOrTheHubsAndNoLongerThanTheTimeout() throws Exception {
        begin("lock_timeout_ms", 200);
        Owner bystander = newOwner().register();
        Gate gate = ledger.gate("prepare");
        Future<Answer> holder = replaceUpTo(gate);
        prior.tryRegister().isError(503, "unavailable");
        prior.unregister().isError(503, "unavailable");
        newOwner().tryRegister().is(perOwner ? 200 : 503);
        bystander.heartbeat().is(200);
        bystander.membership("PUT", "s").is(204);
        gate.open();
        holder.get().is(200);
    }

    @Test
    void aWorkerIdCollisionLeavesTheHolder() {
        begin();
        Owner holder = new Owner(control, HubStoreContract.COLLIDING_IDS.get(0).toString(), null).register();
        new Owner(control, HubStoreContract.COLLIDING_IDS.get(1).toString(), null)
                .tryRegister()
                .isError(409, "conflict");
        holder.heartbeat().is(200);
        assertPriorKept();
    }

    @Test
    @Tag("one-store")
    void aWriteThatDidNotApplyKeepsThePrior() {
        begin();
        store.failNext(Call.PUT, Fault.FAIL).failNext(Call.PUT, Fault.LOSE_REQUEST);
        prior.tryRegister(SECOND).isError(500, "internal");
        assertThat(prior.tryRegister(SECOND).isError(503, "unavailable").json().has("not_ready"))
                .isFalse();
        assertPriorKept();
    }

    @Test
    @Tag("one-store")
    void aWriteThatTimesOutCannotApplyAfterItsReadBack() throws Exception {
        begin("step_timeout_ms", 400);
        long incarnation = records().get(prior.instanceId()).incarnation();
        Gate gate = store.gateNext(Call.PUT);
        replaceUpTo(gate).get().isError(503, "unavailable");
        gate.open();
        stays(() -> records().get(prior.instanceId()).incarnation() == incarnation);
        assertPriorKept();
    }

    @Test
    @Tag("one-store")
    void anUnconfirmedWriteThatAppliedSucceedsAndUnlistsNobody() {
        begin();
        store.failNext(Call.PUT, Fault.LOSE_ANSWER);
        prior.register(SECOND).heartbeat().is(200);
        assertThat(ledger.log)
                .containsExactly("ledger.admit", "ledger.prepare", "ledger.commit", "ledger.onRegistered");
        prior.heartbeat().isError(401, "unauthorized");
    }

    @Test
    @Tag("one-store")
    void anEntryThatCannotBeRemovedStaysReservedForThePresentedCredential() {
        begin();
        ledger.once("commit", () -> {
            throw new IllegalStateException("a crash after the write");
        });
        store.failNext(Call.REMOVE, Fault.FAIL);
        prior.tryRegister(SECOND).isError(409, "recovered");
        assertThat(ledger.state.snapshot()).isEmpty();
        prior.heartbeat().isError(409, "recovered");
        prior.with(null).tryRegister().is(401);
        prior.register(SECOND).heartbeat().is(200);
    }

    @Test
    @Tag("one-store")
    void aFailedReadBackRevokesAndRemovesNothing() {
        begin();
        for (Fault fault : List.of(Fault.LOSE_REQUEST, Fault.LOSE_ANSWER)) {
            store.failNext(Call.PUT, fault).failNext(Call.RESOLVE, Fault.FAIL);
            prior.tryRegister(SECOND).isError(409, "recovered");
            prior.heartbeat().isError(409, "recovered");
            prior.lookUp().is(200);
            prior = prior.register(FIRST);
        }
        store.failNext(Call.PUT, Fault.LOSE_ANSWER).failNext(Call.RESOLVE, Fault.FAIL);
        Owner fresh = newOwner();
        fresh.tryRegister().isError(409, "register_again");
        fresh.tryRegister().isError(401, "unauthorized");
    }

    @Test
    @Tag("one-store")
    void aWriteThatAppliedAndExpiredBeforeItsReadBackDoesNotReviveThePrior() throws Exception {
        begin();
        store.failNext(Call.PUT, Fault.LOSE_ANSWER);
        Gate gate = store.gateNext(Call.RESOLVE);
        Future<Answer> answer = replaceUpTo(gate);
        expire(prior);
        gate.open();
        answer.get().isError(409, "register_again");
        assertPriorGone();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("one-store")
    void aPriorThatExpiresDuringPrepareIsDeliveredWhenTheTransactionEnds(boolean writeFails) throws Exception {
        begin();
        if (writeFails) {
            store.failNext(Call.PUT, Fault.FAIL);
        }
        Gate gate = ledger.gate("prepare");
        Future<Answer> answer = replaceUpTo(gate);
        expire(prior);
        stays(() -> !ledger.log.contains("ledger.onRemoved"));
        gate.open();
        answer.get().isError(409, "register_again");
        assertThat(ledger.log).endsWith("ledger.onRemoved", "ledger.undo");
        assertPriorGone();
    }

    @Test
    void anEntryThatExpiresDuringCommitGetsNoCredential() throws Exception {
        begin();
        ledger.once("commit", () -> expire(prior));
        prior.tryRegister(SECOND).isError(409, "register_again");
        assertPriorGone();
    }

    @ParameterizedTest
    @ValueSource(strings = {"commit", "onRegistered"})
    void aCrashAfterTheWriteRemovesTheRegistration(String hook) {
        begin();
        ledger.crashIn(hook);
        Owner fresh = newOwner();
        fresh.tryRegister(SECOND).isError(500, "internal");
        fresh.lookUp().is(404);
        ledger.crashIn(hook);
        prior.tryRegister(SECOND).isError(409, "register_again");
        assertPriorGone();
    }

    @Test
    void anOnRegisteredThatTimesOutIsInterruptedAndTheRegistrationStands() throws Exception {
        begin("step_timeout_ms", 400);
        CountDownLatch interrupted = new CountDownLatch(1);
        ledger.once("onRegistered", () -> {
            try {
                new CountDownLatch(1).await();
            } finally {
                interrupted.countDown();
            }
        });
        prior.register(SECOND).heartbeat().is(200);
        assertThat(interrupted.await(30, SECONDS)).isTrue();
    }

    @Test
    @Tag("one-store")
    void anUnregistrationThatDidNotApplyKeepsTheRegistration() {
        begin();
        store.failNext(Call.REMOVE, Fault.FAIL)
                .failNext(Call.REMOVE, Fault.LOSE_REQUEST)
                .failNext(Call.REMOVE, Fault.LOSE_ANSWER);
        prior.unregister().isError(500, "internal");
        prior.unregister().isError(503, "unavailable");
        assertPriorKept();
        prior.unregister().is(204);
        assertPriorGone();
    }

    @Test
    @Tag("one-store")
    void anUnregistrationThatLosesToExpiryIsNotFound() throws Exception {
        begin();
        Gate gate = closing(store.gateNext(Call.REMOVE));
        Future<Answer> answer = async(prior::unregister);
        gate.awaitReached();
        expire(prior);
        gate.open();
        answer.get().isError(404, "not_found");
        assertPriorGone();
    }

    @Test
    @Tag("one-store")
    void aHungRemoveFreesTheLockAndItsLateEffectSparesTheNextRegistration() {
        begin("step_timeout_ms", 400);
        Gate gate = closing(store.gateNext(Call.REMOVE));
        prior.unregister().isError(503, "unavailable");
        prior = prior.register(FIRST);
        gate.open();
        stays(() -> prior.heartbeat().status() == 200);
        assertPriorKept();
    }

    @Test
    void whenDeleteAnswersEveryExtensionHasDroppedTheOwnerLastFirstEvenIfOneCrashes() {
        Ledger later = new Ledger("later", perOwner, ledger.log);
        start(ledger, later);
        prior = newOwner().register(FIRST);
        later.crashIn("onRemoved");
        prior.unregister().is(204);
        assertThat(ledger.log).endsWith("later.onRemoved", "ledger.onRemoved");
        prior = prior.with(null).register(FIRST);
        stays(() -> ledger.state.get(prior.instanceId()).isPresent());
        assertPriorKept();
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "DELETE"})
    @Tag("one-store")
    void aClientThatDisconnectsMidChangeLeavesNoOwnerBusy(String method) throws Exception {
        begin();
        boolean registers = method.equals("POST");
        Gate gate = closing(store.gateNext(registers ? Call.PUT : Call.REMOVE));
        String body = registers ? ("{'peer':" + prior.peerJson() + "}").replace('\'', '"') : "";
        try (Socket socket = control.open(method + " /v1/instances" + (registers ? "" : "/" + prior.id())
                + " HTTP/1.1\r\nHost: localhost\r\n" + Owner.HEADER + ": " + prior.credential()
                + "\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)) {
            gate.awaitReached();
        }
        stays(() -> prior.heartbeat().status() == 409);
        gate.open();
        await().until(() -> prior.heartbeat().status() == (registers ? 401 : 404));
    }

    @ParameterizedTest
    @CsvSource({"replaced, 409 conflict", "gone, 404 not_found", "hung, 503 unavailable"})
    @Tag("one-store")
    void aHeartbeatSaysWhatBecameOfItsEntryMeanwhile(String event, String outcome) throws Exception {
        begin("step_timeout_ms", event.equals("hung") ? 400 : 30_000);
        Gate gate = closing(store.gateNext(Call.TOUCH));
        Future<Answer> answer = async(prior::heartbeat);
        gate.awaitReached();
        if (event.equals("replaced")) {
            prior.register();
        } else if (event.equals("gone")) {
            prior.unregister().is(204);
        } else {
            answer.get();
        }
        gate.open();
        assertThat(answer.get().outcome()).isEqualTo(outcome);
    }

    @Test
    @Tag("one-store")
    void aHungTouchDelaysNeitherOtherHeartbeatsNorExpiry() throws Exception {
        begin("step_timeout_ms", 60_000);
        Owner other = newOwner().register();
        Gate gate = closing(store.gateNext(Call.TOUCH));
        Future<Answer> hung = async(prior::heartbeat);
        gate.awaitReached();
        other.heartbeat().is(200);
        pass(Duration.ofSeconds(30));
        await().until(() -> other.lookUp().status() == 404);
        assertThat(hung).isNotDone();
    }

    @Test
    void aChangeAuthorizedUnderAnEarlierEpochIsFenced() throws Exception {
        begin();
        Gate gate = closing(ledger.gate("authorized"));
        Future<Answer> late = async(() -> prior.send("POST", "/v1/ext/ledger/entries/" + prior.id()));
        gate.awaitReached();
        prior.register(SECOND);
        gate.open();
        late.get().isError(409, "conflict");
        assertThat(ledger.state.get(prior.instanceId())).hasValue(new Ledger.Entry(2));
    }

    @Test
    @Tag("one-store")
    void aServiceChangeThatQueuedBehindAReplacementIsFenced() throws Exception {
        begin();
        Gate gate = closing(store.gateNext(Call.SET_SERVICES));
        Future<Answer> holder = async(() -> prior.membership("PUT", "first"));
        gate.awaitReached();
        Future<Owner> replacement = async(() -> prior.register(SECOND));
        stays(Duration.ofMillis(500), () -> !replacement.isDone());
        Future<Answer> late = async(() -> prior.membership("PUT", "late"));
        stays(Duration.ofMillis(500), () -> !late.isDone());
        gate.open();
        holder.get().is(204);
        late.get().isError(409, "conflict");
        open.get("/v1/services").isJson("{'services':['second']}");
    }

    @Test
    void atShutdownTheLockHolderFinishesAndTheQueuedAreRefused() throws Exception {
        begin();
        Gate gate = ledger.gate("prepare");
        Future<Answer> holder = replaceUpTo(gate);
        Future<Answer> queued = async(prior::tryRegister);
        await().until(() -> Collections.frequency(ledger.log, "ledger.admit") == 2);
        hub.beginShutdown();
        newOwner().tryRegister("{'unknown':1}").isError(503, "unavailable");
        open.get("/v1/ready").is(503);
        assertThat(hub.awaitStopped(Duration.ofMillis(200))).isFalse();
        gate.open();
        holder.get().is(200);
        queued.get().isError(503, "unavailable");
        hub.close();
        hub.close();
        assertThat(ledger.log).endsWith("ledger.onRegistered", "ledger.shutdown");
    }
}
