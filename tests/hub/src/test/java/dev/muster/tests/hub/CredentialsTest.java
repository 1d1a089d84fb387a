package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each owner state and credential allows. */
class CredentialsTest extends HubFixture {
    private static final String PAYLOAD = "{'ledger':{'amount':1}}";

    private Ledger ledger = new Ledger(true);

    @ParameterizedTest
    @CsvSource({
        "unknown,  none,    200,              404 not_found,    404 not_found",
        "unknown,  other,   401 unauthorized, 404 not_found,    404 not_found",
        "active,   current, 200,              204,              proceeds",
        "active,   none,    401 unauthorized, 401 unauthorized, 401 unauthorized",
        "active,   other,   401 unauthorized, 401 unauthorized, 401 unauthorized",
        "active,   earlier, 401 unauthorized, 401 unauthorized, 401 unauthorized",
        "reserved, none,    401 unauthorized, 401 unauthorized, 401 unauthorized",
        "reserved, current, 200,              204,              409 recovered",
        "reserved, earlier, 200,              204,              409 recovered",
        "reserved, other,   401 unauthorized, 401 unauthorized, 409 recovered"
    })
    void theStateAndTheCredentialDecide(
            String state, String presented, String register, String unregister, String others) {
        start(ledger);
        List<Owner> owners =
                Stream.generate(() -> prepare(state, presented)).limit(3).toList();
        if (state.equals("reserved")) {
            restartWithRecords(new Ledger(true));
        } else if (state.equals("degraded")) {
            store.setContinuity(Continuity.DEGRADED);
        }

        assertThat(owners.get(0).tryRegister().outcome()).isEqualTo(register);
        assertThat(owners.get(1).unregister().outcome()).isEqualTo(unregister);
        assertThat(ownerRoutes(owners.get(2)))
                .isEqualTo(
                        others.equals("proceeds")
                                ? List.of("200", "204", "204", "200")
                                : Collections.nCopies(4, others));
        owners.get(2).lookUp().is(state.equals("unknown") ? 404 : 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"current", "none"})
    @Tag("one-store")
    void aDegradedStoreRefusesEveryCredential(String presented) {
        String refused = "503 unavailable";
        theStateAndTheCredentialDecide("degraded", presented, refused, refused, refused);
    }

    private Owner prepare(String state, String presented) {
        Owner earlier = state.equals("unknown") ? newOwner() : newOwner().register();
        Owner current = state.equals("unknown") ? earlier : earlier.register(PAYLOAD);
        return switch (presented) {
            case "current" -> current;
            case "earlier" -> earlier;
            case "other" -> current.with(UUID.randomUUID().toString());
            default -> current.with(null);
        };
    }

    private static List<String> ownerRoutes(Owner owner) {
        return Stream.of(
                        owner.heartbeat(),
                        owner.membership("PUT", "s"),
                        owner.membership("DELETE", "s"),
                        owner.send("POST", "/v1/ext/ledger/entries/" + owner.id()))
                .map(Answer::outcome)
                .toList();
    }

    @Test
    void anOwnerIsBusyWhileItChanges() throws Exception {
        start(ledger);
        Owner owner = newOwner().register(PAYLOAD);
        Gate gate = closing(ledger.gate("prepare"));
        Future<Owner> replacement = async(owner::register);
        gate.awaitReached();
        assertThat(ownerRoutes(owner)).containsOnly("409 busy");
        assertThat(ownerRoutes(owner.with(null))).containsOnly("409 busy");
        gate.open();
        replacement.get().heartbeat().is(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"register", "unregister"})
    void anOwnerIsBusyUntilItsRemovalIsDelivered(String request) throws Exception {
        ledger = new Ledger(false);
        start(ledger);
        Owner owner = newOwner().register(PAYLOAD);
        Gate gate = closing(ledger.gate("prepare"));
        Future<Owner> holder = async(newOwner()::register);
        gate.awaitReached();
        Future<Answer> queued =
                async(() -> request.equals("register") ? owner.with(null).tryRegister() : owner.unregister());
        stays(Duration.ofMillis(500), () -> !queued.isDone());

        expire(owner);
        assertThat(ownerRoutes(owner)).containsOnly("409 busy");
        gate.open();
        holder.get();
        queued.get().isError(409, "busy");
        await().until(() -> owner.heartbeat().status() == 404);
        assertThat(ledger.state.get(owner.instanceId())).isEmpty();
    }

    @Test
    void aMalformedCredentialIsNeverAnonymous() {
        start(ledger);
        Owner owner = newOwner().with("Bearer " + UUID.randomUUID());
        assertThat(owner.tryRegister()
                        .isError(400, "bad_request")
                        .says(Owner.HEADER)
                        .text())
                .doesNotContain("Bearer");
        control.post("/v1/instances", "{", Owner.HEADER, "x").says(Owner.HEADER);
        owner.unregister().isError(400, "bad_request");
        assertThat(ownerRoutes(owner)).containsOnly("400 bad_request");
    }

    @Test
    void aPinnedEntryCannotBeClaimed() {
        Owner owner = newOwner();
        PeerInfo peer = PeerInfo.of(owner.instanceId(), WorkerAddress.EMPTY);
        start();
        records()
                .put(
                        StoreRecord.builder(peer, UUID.randomUUID(), Duration.ofSeconds(1))
                                .pinned(true)
                                .build(),
                        HubStore.ABSENT);
        for (Owner claimant : List.of(owner, owner.with(UUID.randomUUID().toString()))) {
            claimant.tryRegister().is(401);
            claimant.unregister().is(401);
        }
        assertThat(control.get("/v1/instances").json().at("/instances/0/pinned").asBoolean())
                .isTrue();
    }

    @Test
    void aRecoveryRotatesTheCredentialAndKeepsTheServices() {
        start(ledger);
        Owner before = newOwner().register("{'services':['kept'],'ledger':{'amount':1}}");
        before.membership("PUT", "added").is(204);
        ledger = new Ledger(true);
        restartWithRecords(ledger);
        open.get("/v1/services").isJson("{'services':['added','kept']}");
        assertThat(ledger.state.snapshot()).isEmpty();

        ledger.once("prepare", () -> {
            throw new HubException(ErrorCode.CONFLICT, "not now");
        });
        before.tryRegister().isError(409, "conflict");
        before.heartbeat().isError(409, "recovered");
        Owner after = before.register();

        before.heartbeat().isError(401, "unauthorized");
        before.tryRegister().isError(401, "unauthorized");
        after.heartbeat().is(200);
        open.get("/v1/services").isJson("{'services':['added','kept']}");
    }

    @Test
    void aReservationEndsWithItsEntry() {
        start();
        Owner owner = newOwner().register("{'services':['s']}");
        restartWithRecords();
        pass(Duration.ofSeconds(30));
        await().until(() -> listedIds("s").isEmpty());
        await().until(() -> owner.heartbeat().status() == 404);
        owner.with(null).register();
    }

    @Test
    void refusedHeartbeatsDoNotPostponeExpiry() {
        start();
        Owner refused = newOwner().register();
        Owner renewed = newOwner().register();
        pass(Duration.ofSeconds(29));
        refused.with(UUID.randomUUID().toString()).heartbeat().is(401);
        renewed.heartbeat().is(200);
        pass(Duration.ofSeconds(1));
        await().until(() -> refused.lookUp().status() == 404);
        renewed.heartbeat().is(200);
    }

    @Test
    void aHigherAttemptWithTheSameKeyGetsBackInAndALowerOneDoesNot() {
        start();
        Owner owner = newOwner();
        UUID key = UUID.randomUUID();
        BiFunction<UUID, Integer, Answer> attempt = (secret, number) -> control.post(
                "/v1/instances",
                "{'peer':" + owner.peerJson() + ",'attempt_key':'" + secret + "','attempt':" + number + "}");
        Owner lost = owner.with(attempt.apply(key, 1).is(200).field("credential"));
        Owner retried = owner.with(attempt.apply(key, 3).is(200).field("credential"));

        attempt.apply(key, 2).isError(409, "conflict");
        attempt.apply(key, 3).isError(409, "conflict");
        attempt.apply(UUID.randomUUID(), 9).isError(401, "unauthorized");
        lost.heartbeat().is(401);
        retried.heartbeat().is(200);
        restartWithRecords();
        owner.with(attempt.apply(key, 5).is(200).field("credential"))
                .unregister()
                .is(204);
        attempt.apply(key, 4).isError(409, "conflict");
    }

    @Test
    void theTokenGuardsWhatACredentialDoesNot() {
        hub = builder(ledger).token("s3cret").serve();
        Owner owner = newOwner();
        String body = "{'peer':" + owner.peerJson() + "}";
        for (String wrong : Arrays.asList(null, "Bearer other", "s3cret")) {
            control.post("/v1/instances", body, "authorization", wrong)
                    .isError(401, "unauthorized")
                    .hasReason("token");
        }
        Owner registered = owner.with(control.post("/v1/instances", body, "authorization", "bearer s3cret")
                .is(200)
                .field("credential"));
        for (Answer guarded : List.of(
                control.post("/v1/services/s/endpoints", "{'host':'a','port':1}"),
                control.get("/v1/instances"),
                registered.membership("PUT", "s"),
                registered.send("POST", "/v1/instances/" + owner.id() + "/probe"),
                registered.send("POST", "/v1/ext/ledger/entries/" + owner.id()))) {
            guarded.isError(401, "unauthorized").hasReason("token");
        }
        registered.lookUp().is(200);
        registered.heartbeat().is(200);
        registered.membership("DELETE", "s").is(204);
        registered.unregister().is(204);
    }
}
