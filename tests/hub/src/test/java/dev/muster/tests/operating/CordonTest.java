package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CordonTest extends OperatingFixture {
    private static final Selector A = Selector.endpoint("web", "a");
    private static final Selector ZONE_B = Selector.where("zone", "b");

    @BeforeEach
    void startWithTwoZones() {
        start();
        register("web", "a", "zone", "a");
        register("web", "b", "zone", "b");
    }

    @Test
    void itEndsConfirmedOnlyOnceTheLastCallHasEnded() throws Exception {
        View view = follow("web", "checkout");
        Pick call = pick(view, "a");

        Future<Unlisting> cordon = async(() -> operator.because("bad disk").cordon(A));
        awaitWaitingFor("checkout");
        assertThat(listedIds("web")).containsExactly("b");
        stays(Duration.ofMillis(800), () -> !cordon.isDone());
        call.close();

        assertThat(cordon.get().withdrawal().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(cordon.get().endpoints()).extracting(Unlisting.Unlisted::id).containsExactly("a");
        assertThat(ids(view)).containsExactly("b");
        assertThat(client.instances("web")).hasSize(1);
        assertThat(operator.endpoints("web").endpoints().getFirst().unlisted())
                .hasValue("cordoned by on-call at 127.0.0.1: bad disk");
        await().until(() -> kinds("web").equals(List.of("registered", "registered", "cordoned", "confirmed")));
    }

    @Test
    void oneThatTimesOutNamesTheCallerAndStands() throws Exception {
        closing(pick(follow("web", "checkout"), "a"));

        Withdrawal result = operator.within(Duration.ofMillis(300)).cordon(A).withdrawal();

        assertThat(result).isEqualTo(Withdrawal.timedOut(List.of("checkout at 127.0.0.1")));
        assertThat(listedIds("web")).containsExactly("b");
        await().untilAsserted(() -> assertThat(
                        operator.history(ALL).events().getFirst().detail())
                .get()
                .asString()
                .contains("checkout"));
    }

    @Test
    void oneThatIsLiftedWhileItWaitsIsNotConfirmed() throws Exception {
        Pick call = pick(follow("web", "checkout"), "a");
        Future<Unlisting> cordon = async(() -> operator.cordon(A));
        awaitWaitingFor("checkout");

        operator.uncordon(A);
        call.close();

        assertThat(cordon.get().withdrawal().outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
        assertThat(cordon.get().withdrawal().reason()).get().asString().contains("\"a\" is listed in web");
    }

    @Test
    void aZonesCordonSpansServicesAndHoldsForLaterAndReturningEndpointsUntilLifted() throws Exception {
        register("db", "a", "zone", "a");
        register("db", "b", "zone", "b");
        Pick call = pick(follow("db", "reports"), "b");
        Future<Unlisting> cordon = async(() -> operator.cordon(ZONE_B));
        awaitWaitingFor("reports");
        call.close();
        assertThat(cordon.get().endpoints())
                .extracting(Unlisting.Unlisted::service)
                .containsExactly("db", "web");

        register("web", "b", "zone", "b");
        register("web", "later", "zone", "b");
        register("web", "near", "zone", "bb");
        register("new", "only", "zone", "b");
        assertThat(listedIds("web")).containsExactly("a", "near");
        assertThat(client.services()).containsExactly("db", "web");
        assertThat(operator.rules().cordons())
                .singleElement()
                .satisfies(rule -> assertThat(rule.endpoints()).isEqualTo(4));

        operator.uncordon(ZONE_B);
        assertThat(listedIds("web")).containsExactly("a", "b", "later", "near");
        assertThat(client.services()).containsExactly("db", "new", "web");
        assertThat(records().rules()).isEmpty();
    }

    @Test
    void anEndpointIsListedOnlyOnceEveryCordonOfItIsLifted() {
        Selector byId = Selector.endpoint("web", "b");
        operator.cordon(ZONE_B);
        assertThatThrownBy(() -> operator.uncordon(byId)).hasMessageContaining("lifted by the selector that set it");
        operator.cordon(byId);

        operator.uncordon(ZONE_B);
        assertThat(listedIds("web")).containsExactly("a");
        operator.uncordon(byId);
        assertThat(listedIds("web")).containsExactly("a", "b");
    }

    @Test
    void itExpires() {
        operator.cordon(A, Duration.ofHours(1));
        HubRules.Cordon rule = operator.rules().cordons().getFirst();
        assertThat(rule.until()).hasValue(rule.since().plus(Duration.ofHours(1)));

        pass(Duration.ofMinutes(59));
        stays(() -> listedIds("web").size() == 1);
        pass(Duration.ofMinutes(1));

        await().until(() -> kinds("web").getLast().equals("cordon_expired"));
        assertThat(listedIds("web")).containsExactly("a", "b");
    }

    @Test
    void leavingAServiceWithNothingToCallNeedsForce() {
        client.register("web", endpoint("standby").withWeight(0), Duration.ofDays(1));
        operator.cordon(A);

        assertThatThrownBy(() -> operator.cordon(ZONE_B))
                .hasMessageContainingAll("no endpoint to call in web", "--force");
        assertThat(operator.rules().cordons()).hasSize(1);

        operator.forced().cordon(ZONE_B);
        assertThat(listedIds("web")).containsExactly("standby");
    }

    @Test
    void theProviderKeepsItsLeaseAndSeesWhoCordonedIt() {
        Hold hold = closing(Hold.builder(client, "web", endpoint("c"))
                .ttl(Duration.ofMillis(300))
                .start());
        Selector c = Selector.endpoint("web", "c");

        operator.because("slow").cordon(c);
        await().until(() -> hold.status() == Hold.Status.CORDONED);
        assertThat(hold.cordon()).hasValue("cordoned by on-call at 127.0.0.1: slow");

        operator.uncordon(c);
        await().until(() -> hold.status() == Hold.Status.LISTED);
        assertThat(hold.cordon()).isEmpty();
        assertThat(kinds("web")).filteredOn("registered"::equals).hasSize(3);
    }

    @Test
    void soDoesANodeAndOneThatRegistersUnderACordonKnowsAtOnce() {
        operator.cordon(Selector.where("zone", "c"));
        assertThat(closing(Hold.of(client, "web", endpoint("c", "zone", "c"))).status())
                .isEqualTo(Hold.Status.CORDONED);

        Owner peer = newOwner().register("{'services':['web']}");
        operator.cordon(Selector.endpoint("web", peer.id()));
        peer.heartbeat().isJson("{'acknowledged':true,'cordoned':{'web':'cordoned by on-call at 127.0.0.1'}}");
    }

    @Test
    void aCordonedProviderThatLeavesStillWaitsForItsEarlierCalls() throws Exception {
        Lease lease = register("web", "c");
        closing(pick(follow("web", "checkout"), "c"));
        operator.within(Duration.ZERO).cordon(Selector.endpoint("web", "c"));

        assertThat(client.withdraw(lease, Duration.ofMillis(300)).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
    }

    @Test
    void aCallerThatReturnsIsToldThatItLeftOnPurpose() throws Exception {
        operator.cordon(A);
        String secret = UUID.randomUUID().toString();
        Events session = closing(open.events("/v1/watch", "x-muster-session: " + secret));
        session.next("session");

        open.post("/v1/watch", "{'seq':1,'follow':['web'],'since':{'web':0}}", "x-muster-session", secret)
                .is(204);

        assertThat(session.next("departed").get("ids").toString()).isEqualTo("[\"a\"]");
    }

    @Test
    void oneOfAnEndpointThatHasJustExpiredStillWaitsForItsCalls() throws Exception {
        client.register("web", endpoint("c"), Duration.ofSeconds(1));
        closing(pick(follow("web", "checkout"), "c"));
        pass(Duration.ofSeconds(1));
        await().until(() -> listedIds("web").size() == 2);

        Withdrawal result = operator.within(Duration.ofMillis(300))
                .cordon(Selector.endpoint("web", "c"))
                .withdrawal();

        assertThat(result.waitingFor()).containsExactly("checkout at 127.0.0.1");
    }

    @Test
    @Tag("one-store")
    void itReachesTheEndpointsThatCallersKeepInAGraceAfterTheHubLostThem() throws Exception {
        View view = follow("web", "checkout");
        hub.close();
        set("warm_up_ms", 60_000);
        useMemoryStore();
        start();
        register("web", "c");
        await().until(() -> ids(view).equals(List.of("a", "b", "c")));

        assertThat(operator.cordon(ZONE_B).withdrawal().reason())
                .get()
                .asString()
                .contains("may not be back yet");
        register("web", "b", "zone", "b");
        await().until(() -> ids(view).equals(List.of("a", "c")));

        operator.cordon(A);
        assertThat(ids(view)).containsExactly("c");
    }

    @Test
    void oneThatIsLiftedAndSetAgainMeanwhileWaitsForTheCallsOfThatMoment() throws Exception {
        View quick = follow("web", "quick");
        Pick slow = pick(follow("web", "slow"), "a");
        Future<Answer> cordon = async(() -> control.post("/v1/cordons?timeout_ms=50000", "{'service':'web','id':'a'}"));
        await().until(() -> client.status().withdrawals().stream()
                .anyMatch(leaving -> leaving.waitingFor().equals(List.of("slow at 127.0.0.1"))));
        operator.uncordon(A);
        await().until(() -> ids(quick).contains("a"));
        Pick late = pick(quick, "a");
        control.post("/v1/cordons?timeout_ms=0&remaining_ms=1", "{'service':'web','id':'a'}")
                .is(200);

        slow.close();
        stays(() -> !cordon.isDone());
        late.close();

        assertThat(cordon.get().field("outcome")).isEqualTo("confirmed");
    }

    @Test
    void badInputIsNamedAndChangesNothing() {
        String cordons = "/v1/cordons";
        refuses("POST", cordons, "{}", "a selector needs");
        refuses("POST", cordons, "{'service':'web'}", "a selector needs");
        refuses("POST", cordons, "{'id':'a'}", "a selector needs");
        refuses("POST", cordons, "{'service':'web','id':'a','where':{'zone':'a'}}", "not both");
        refuses("POST", cordons, "{'where':{'':'a'}}", "\"=a\"");
        refuses("POST", cordons, "{'where':{'zone':1}}", "where.zone");
        refuses("POST", cordons, "{'services':'web','where':{'zone':'a'}}", "\"services\" is unknown");
        refuses("POST", cordons, "{'service':'web','id':'a','for_ms':0}", "for_ms");
        refuses("POST", cordons, "{'service':'web','id':'a','for_ms':'1h'}", "for_ms");
        refuses("POST", cordons, "{'service':'web','id':'a','reason':'two\\nlines'}", "reason");
        refuses("POST", cordons + "?timeout_ms=soon", "{'service':'web','id':'a'}", "timeout_ms");
        refuses("POST", cordons + "?namespce=staging", "{'service':'web','id':'a'}", "namespce");
        refuses("POST", cordons, "{'service':'web','id':'192.0.2.1:80'}", "is the address of the endpoint");
        refuses("DELETE", cordons + "?where=zone", null, "KEY=VALUE");
    }

    @Test
    @Tag("one-store")
    void aWriteThatTheStoreDoesNotConfirmIsNotCalledDone() {
        store.failNext(FaultStore.Call.REPLACE_RULE, FaultStore.Fault.LOSE_REQUEST);
        assertThatThrownBy(() -> operator.cordon(A)).hasMessageContaining("did not confirm");
        assertThat(listedIds("web")).containsExactly("a", "b");
    }

    @Test
    @Tag("one-store")
    void aRuleOfALaterFormatCountsAsAbsentAndIsNotOverwritten() {
        store.replaceRule("cordons/default", null, "{\"format\":2}");
        store.replaceRule("quota/default", null, "{\"format\":1}");
        restartWithRecords();

        assertThat(listedIds("web")).containsExactly("a", "b");
        assertThatThrownBy(() -> operator.cordon(A)).hasMessageContaining("cannot read the stored rule");
        assertThat(store.rules())
                .containsEntry("cordons/default", "{\"format\":2}")
                .hasSize(2);
    }
}
