package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.tests.backends.AgentProxy.Reply;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.support.Answer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an agent's servers fail to hear, or hear late. The agent is real, and a proxy before it brings each case about. */
@Tag("long")
class ConsulServersTest extends BackendFixture {
    private static final String DEREGISTER = "/v1/agent/service/deregister/";
    private static final Reply OK = Reply.of(200, "");

    private static ConsulAgents consul;
    private static Path token;

    private AgentProxy proxy;
    private Registry registry;

    @BeforeAll
    static void startConsul(@TempDir Path folder) throws Exception {
        consul = ConsulAgents.startWithAcls("root", "discovery_max_stale = \"1h\"");
        consul.put(
                "/v1/acl/policy",
                "{'Name':'app','Rules':'service \\'s\\' { policy = \\'write\\' } node_prefix \\'\\' { policy = \\'read\\' }'}");
        token = Files.writeString(
                folder.resolve("token"),
                Answer.parse(consul.put("/v1/acl/token", "{'Policies':[{'Name':'app'}]}"))
                        .get("SecretID")
                        .asString());
    }

    @AfterAll
    static void stopConsul() {
        if (consul != null) {
            consul.close();
        }
    }

    @BeforeEach
    void startProxy() throws Exception {
        Answer.parse(consul.get("/v1/agent/services")).propertyNames().forEach(id -> consul.put(DEREGISTER + id, ""));
        proxy = closing(new AgentProxy(consul.agents().getFirst()));
        registry = open(proxy.uri() + "?token_file=" + token);
    }

    /** As from Consul 1.15 on, when the agent's own token may not write its node. */
    private void loseDeregistrations(AgentProxy.Rule otherwise) {
        proxy.set((target, forward) -> target.startsWith(DEREGISTER) ? OK : otherwise.answer(target, forward));
    }

    private void assertEachWayOfLeavingUnlists() {
        registry.deregister(registry.register("s", A, TTL));
        assertThat(registry.resolve("s").endpoints()).isEmpty();

        registry.register("s", B, TTL);
        registry.deregister(registry.register("s", B.withWeight(1), TTL));
        assertThat(registry.resolve("s").endpoints()).as("a predecessor").isEmpty();

        Hold.builder(registry, "s", C).withdrawalDelay(Duration.ZERO).start().close();
        assertThat(registry.resolve("s").endpoints()).isEmpty();
    }

    @Test
    void aDeregistrationThatTheServersNeverHearOfUnlistsByTheFailedCheckAlone() {
        loseDeregistrations((target, forward) ->
                target.startsWith("/v1/catalog/deregister") ? Reply.of(403, "Endpoint is blocked") : forward.call());

        assertEachWayOfLeavingUnlists();
    }

    @Test
    void whatTheAgentLeavesInTheCatalogIsRemovedWithTheServicesOwnToken() {
        loseDeregistrations((target, forward) -> forward.call());

        registry.deregister(registry.register("s", A, TTL));

        assertThat(Answer.parse(consul.get("/v1/catalog/service/s"))).isEmpty();
    }

    @Test
    void theCheckStaysWithTheAgentUntilTheServersStopListingIt() {
        Lease lease = registry.register("s", A, TTL);
        AtomicInteger deregistrations = new AtomicInteger();
        proxy.set((target, forward) -> {
            if (target.startsWith(DEREGISTER)) {
                deregistrations.incrementAndGet();
                return OK;
            }
            return target.startsWith("/v1/catalog/deregister")
                    ? Reply.of(503, "rate limit exceeded")
                    : target.contains("/check/fail/") ? OK : forward.call();
        });

        assertThatThrownBy(() -> registry.deregister(lease)).hasMessageContaining("rate limit");
        assertThat(deregistrations).hasValue(0);

        loseDeregistrations((target, forward) -> target.contains("/check/fail/") ? OK : forward.call());
        registry.deregister(lease);
        assertThat(registry.resolve("s").endpoints()).isEmpty();
    }

    @Test
    void whereTheCatalogCannotBeSeenTheFailedCheckStaysWithTheAgent() {
        Reply hidden = new Reply(200, Map.of("x-consul-index", "1", "x-consul-results-filtered-by-acls", "true"), "[]");
        for (Reply catalog : List.of(Reply.of(500, "No cluster leader"), hidden)) {
            proxy.set((target, forward) -> forward.call());
            Lease lease = registry.register("s", A, TTL);
            proxy.set((target, forward) -> target.startsWith("/v1/health/") ? catalog : forward.call());

            registry.deregister(lease);

            assertThat(Answer.parse(consul.get("/v1/agent/checks")).findValuesAsString("Status"))
                    .containsExactly("critical");
        }
    }

    @Test
    void aRegistrationWhoseAnswerWasLostIsNotUnlistedByItsRetry() {
        proxy.set((target, forward) -> {
            Reply reply = forward.call();
            return target.contains("/check/pass/") ? Reply.of(504, "timed out") : reply;
        });
        assertThatThrownBy(() -> registry.registerIfAbsent("s", A, TTL)).hasMessageContaining("504");
        proxy.set((target, forward) -> forward.call());
        List<String> listed = Answer.parse(consul.get("/v1/agent/checks")).findValuesAsString("ServiceID");

        assertThat(listed)
                .containsExactly(
                        registry.registerIfAbsent("s", A, TTL).orElseThrow().token());
        assertThat(registry.resolve("s").endpoints()).containsExactly(A);
    }

    @Test
    void anUnknownIdMayBeAnswered500Or404() {
        Lease unknown = Lease.of("s", A, TTL, "s~a~0~00112233445566ff");
        registry.deregister(unknown);
        AtomicInteger asked = new AtomicInteger();
        proxy.set((target, forward) -> target.startsWith("/v1/agent/") && asked.incrementAndGet() > 0
                ? Reply.of(404, "Unknown ID")
                : forward.call());

        registry.deregister(unknown);

        assertThat(asked).hasValue(2);
    }

    /** The agent says by which rule it chose a server. One that it took for good enough here knows of no service. */
    @Test
    void anAgentThatAllowsStaleAnswersIsNeverGivenTheChoice() throws Exception {
        proxy.set((target, forward) -> {
            Reply reply = forward.call();
            return "stale".equals(reply.headers().get("x-consul-effective-consistency"))
                    ? new Reply(200, Map.of("x-consul-index", "1"), target.contains("/catalog/") ? "{}" : "[]")
                    : reply;
        });
        registry.register("s", A, TTL);
        View view = follow(registry);

        assertThat(registry.registerIfAbsent("s", A, TTL)).isEmpty();
        registry.register("s", B, TTL);

        awaitCurrent(view, A, B);
        assertThat(registry.services()).containsExactly("s");
        assertThat(seen).extracting(Update::generation).containsOnly("consul");
    }

    @Test
    void aLeaderThatIsBehindIsNotTakenForARestore() throws Exception {
        registry.register("s", A, TTL);
        View view = follow(registry);
        AtomicInteger behind = new AtomicInteger();
        proxy.set((target, forward) -> {
            Reply reply = forward.call();
            boolean unconfirmed = "leader".equals(reply.headers().get("x-consul-effective-consistency"));
            return unconfirmed && !target.contains("filter=") && behind.incrementAndGet() > 0
                    ? new Reply(200, Map.of("x-consul-index", "1"), "[]")
                    : reply;
        });

        assertThat(registry.resolve("s").endpoints()).containsExactly(A);
        registry.register("s", B, TTL);
        awaitCurrent(view, A, B);
        registry.register("s", C, TTL);

        awaitCurrent(view, A, B, C);
        await().until(() -> behind.get() > 1);
        assertThat(seen).extracting(Update::generation).containsOnly("consul");
    }
}
