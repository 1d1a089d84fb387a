package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.Bundle;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The graph's checks, the order of the start and its undoing, and the bounded stop. */
class LifecycleTest extends HubFixture {
    private final List<String> log = new CopyOnWriteArrayList<>();

    public record Section(int limit) {}

    private record TestBundle(String name, List<String> requires, Consumer<Installer> body) implements Bundle {
        @Override
        public void install(Installer installer) {
            body.accept(installer);
        }
    }

    private record Marker(String name) implements Extension<Void, Void> {
        @Override
        public Class<Void> payloadType() {
            return Void.class;
        }
    }

    private Ledger ledger(String name, String... requires) {
        Ledger ledger = new Ledger(name, true, log);
        ledger.requires = List.of(requires);
        return ledger;
    }

    private static Bundle bundle(String name, String... requires) {
        return new TestBundle(name, List.of(requires), installer -> installer.config(Section.class));
    }

    private void withSections(String json) {
        config = HubConfig.parse(("{\"bundles\":" + json.replace('\'', '"') + "}").getBytes(UTF_8))
                .withPorts(open.number(), control.number());
    }

    private void assertPortsFree() {
        assertThat(List.of(open, control)).allMatch(port -> Ports.isFree(port.number()));
    }

    private void assertRefused(Hub.Builder builder, String complaint) {
        assertThatThrownBy(builder::serve)
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void aWrongGraphOrConfigIsRefusedBeforeAPortIsBound() throws IOException {
        closing(new ServerSocket(open.number(), 1, InetAddress.getLoopbackAddress()));
        assertRefused(builder(ledger("a"), ledger("a")), "\"a\" is used twice");
        assertRefused(builder(ledger("services")), "the hub's own");
        assertRefused(builder(ledger("a/b")), "1 to 64");
        assertRefused(builder(ledger("x".repeat(65))), "1 to 64");
        assertRefused(builder(ledger("a", "b")), "requires \"b\"");
        assertRefused(builder(ledger("a", "b"), ledger("b", "a")), "cycle");
        Ledger needy = ledger("a");
        needy.registrationRequires = List.of("absent");
        assertRefused(builder(needy), "requires \"absent\"");
        assertRefused(builder().bundle(bundle("a")).bundle(bundle("a")), "used twice");
        assertRefused(builder().bundle(bundle("a", "b")), "requires \"b\"");
        assertRefused(builder().bundle(bundle("a", "a")), "cycle");
        assertRefused(Hub.builder(config.with("bind_addr", "0.0.0.0")), "--insecure");
        assertRefused(Hub.builder(config.with("control_port", open.number())), "must differ");
        withSections("{'quota':{'limt':1}}");
        assertRefused(builder(), "\"bundles.quota\"");
        assertRefused(builder().bundle(bundle("quota")), "limit");
        assertRefused(builder().bundle(new TestBundle("quota", List.of(), installer -> {})), "takes no settings");
        withSections("{'quota':{'limit':1,'limt':1}}");
        assertRefused(builder().bundle(bundle("quota")), "\"bundles.quota.limt\": did you mean \"limit\"?");
        withSections("{'quota':{'limit':'hunter2'}}");
        assertThatThrownBy(builder().bundle(bundle("quota"))::serve)
                .hasMessageContainingAll("\"bundles.quota.limit\"", "the type int")
                .hasMessageNotContaining("hunter")
                .hasNoCause();
        assertThat(log).isEmpty();
    }

    @Test
    @Tag("one-store")
    void extensionsStartEarliestFirstOnceTheirRequirementsHaveAndStopInReverse() {
        withSections("{'pack':{'limit':3}}");
        hub = builder(ledger("c"), ledger("d", "services"))
                .bundle(new TestBundle("pack", List.of(), installer -> {
                    assertThat(installer.config(Section.class)).hasValue(new Section(3));
                    installer.add(ledger("a", "c"));
                    installer.add(ledger("b"));
                }))
                .serve();
        assertThat(log)
                .startsWith(
                        "b.attach",
                        "c.attach",
                        "a.attach",
                        "d.attach",
                        "b.start",
                        "c.start",
                        "a.start",
                        "d.start",
                        "b.routes");
        assertThat(open.get("/v1/hub").json().findValuesAsString("name")).containsExactly("b", "c", "a", "d");
        hub.close();
        assertThat(log).endsWith("d.shutdown", "a.shutdown", "c.shutdown", "b.shutdown");
        assertThat(store.isClosed()).isTrue();
        assertPortsFree();
    }

    @Test
    void anExtensionReachesOnlyThoseItRequires() {
        Marker marker = new Marker("marker");
        Ledger declared = ledger("declared", "marker");
        Ledger undeclared = ledger("undeclared");
        start(marker, declared, undeclared);
        assertThat(declared.hub.extension(Marker.class)).isSameAs(marker);
        assertThatThrownBy(() -> undeclared.hub.extension(Marker.class)).hasMessageContaining("requires()");
    }

    @Test
    void havingTheKeyIsOptingInAndBringsItsRequirements() {
        Ledger ledger = ledger("ledger");
        ledger.registrationRequires = List.of("marker");
        start(new Marker("marker"), ledger);
        newOwner().tryRegister("{}").is(200);
        newOwner().tryRegister("{'marker':1}").is(400);
        newOwner()
                .tryRegister("{'ledger':{'amount':1}}")
                .isError(400, "bad_request")
                .says("marker");
        newOwner().tryRegister("{'ledger':{'amount':1},'marker':null}").is(200);
    }

    @ParameterizedTest
    @CsvSource({"attach, ''", "start, a.shutdown", "routes, b.shutdown a.shutdown"})
    @Tag("one-store")
    void aFailedStartUndoesItsStepsAndLeavesTheStoreToAnotherHub(String hook, String shutdowns) {
        assertThatThrownBy(() -> start(ledger("a"), ledger("b").crashIn(hook))).isInstanceOf(HubStartException.class);
        assertThat(log.stream().filter(line -> line.endsWith("shutdown")).collect(Collectors.joining(" ")))
                .isEqualTo(shutdowns);
        assertThat(store.isClosed()).isFalse();
        start();
        newOwner().register();
    }

    @Test
    void aPortInUseIsNamedAndTheOtherIsFreed() throws IOException {
        try (ServerSocket taken = new ServerSocket(control.number(), 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(this::start)
                    .isInstanceOf(HubStartException.class)
                    .hasMessageContaining(control.number() + " is already in use");
        }
        assertPortsFree();
    }

    @Test
    @Tag("one-store")
    void aStartWhoseCallerStopsWaitingFinishesAndThenStops() throws Exception {
        Ledger ledger = ledger("a");
        Gate gate = closing(ledger.gate("start"));
        Thread starting = Thread.startVirtualThread(new FutureTask<>(builder(ledger)::serve));
        gate.awaitReached();
        open.get("/v1/ready").is(503);
        starting.interrupt();
        // A start that finished before its caller woke would be handed over as a running hub.
        starting.join();
        gate.open();
        await().until(store::isClosed);
        assertThat(log).endsWith("a.shutdown");
        assertPortsFree();
    }

    @Test
    void portZeroPicksFreePortsAndZeroIsAllowedWhereItMeansSomething() {
        hub = Hub.builder(config.withPorts(0, 0).with("heartbeat_max_failures", 0))
                .serve();
        assertThat(hub.publicAddress().getPort())
                .isPositive()
                .isNotEqualTo(hub.controlAddress().getPort());
        Owner owner = new Owner(
                new Port(hub.controlAddress().getPort()), InstanceId.random().toString(), null);
        owner.register().lookUp().is(200);
    }

    @Test
    void aCrashingOrHungShutdownStillFreesThePorts() {
        set("shutdown_timeout_ms", 300);
        Ledger hung = ledger("hung");
        closing(hung.gate("shutdown"));
        start(ledger("sound"), hung, ledger("crashing").crashIn("shutdown"));
        hub.close();
        assertThat(log).endsWith("crashing.shutdown", "hung.shutdown", "sound.shutdown");
        assertPortsFree();
    }

    @Test
    void theStopInterruptsBackgroundWorkThenDeliversRemovalsThenShutsExtensionsDown() throws Exception {
        Ledger ledger = ledger("a");
        start(ledger);
        Owner owner = newOwner().register();
        ledger.hub.spawn(() -> {
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException stopping) {
                expire(owner);
                log.add("interrupted");
            }
        });
        hub.close();
        assertThat(log).endsWith("interrupted", "a.onRemoved", "a.shutdown");
    }

    @Test
    void aRequestInFlightIsGivenTheTimeoutAndThenAnswered503() throws Exception {
        set("shutdown_timeout_ms", 1000);
        Ledger quick = ledger("quick");
        Ledger stuck = ledger("stuck");
        start(quick, stuck);
        List<Gate> gates = List.of(closing(quick.gate("get")), closing(stuck.gate("get")));
        Future<Answer> finishes =
                async(() -> open.get("/v1/ext/quick/entries/" + newOwner().id()));
        Future<Answer> hangs =
                async(() -> open.get("/v1/ext/stuck/entries/" + newOwner().id()));
        for (Gate gate : gates) {
            gate.awaitReached();
        }
        hub.beginShutdown();
        await().until(() -> Ports.isFree(control.number()));
        gates.getFirst().open();
        finishes.get().isError(404, "not_found");
        hangs.get().isError(503, "unavailable");
        assertThat(hub.awaitStopped(PATIENCE)).isTrue();
    }

    @Test
    void aHookThatBlocksForEverCannotHoldTheStopAndNoRemovalIsDeliveredBesideIt() throws Exception {
        set("shutdown_timeout_ms", 200, "step_timeout_ms", 200);
        Ledger ledger = new Ledger("a", false, log);
        start(ledger);
        Owner expiring = newOwner().register();
        Gate gate = closing(ledger.gate("commit"));
        Future<Answer> blocked = async(newOwner()::tryRegister);
        gate.awaitReached();
        expire(expiring);
        hub.close();
        blocked.get().isError(503, "unavailable");
        assertThat(log).doesNotContain("a.onRemoved");
        assertPortsFree();
    }

    @Test
    void aHubThatRunsOutOfMemoryStopsAndFreesItsPorts() throws Exception {
        Ledger ledger = ledger("a");
        start(ledger);
        ledger.once("get", () -> {
            throw new OutOfMemoryError("on request");
        });
        open.get("/v1/ext/a/entries/" + newOwner().id()).isError(500, "internal");
        assertThat(hub.awaitStopped(PATIENCE)).isTrue();
        assertPortsFree();
    }

    @Test
    @Tag("one-store")
    void aFencedStoreStopsTheHub() throws Exception {
        start();
        store.setContinuity(Continuity.FENCED);
        assertThat(hub.awaitStopped(PATIENCE)).isTrue();
    }
}
