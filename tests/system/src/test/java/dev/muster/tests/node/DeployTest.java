package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamException;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.support.Backends;
import dev.muster.tests.support.Callers;
import dev.muster.tests.support.HubProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deploys and crashes, with the providers in real processes. */
@Tag("long")
class DeployTest extends NodeFixture {
    private static final Operation<String, String> WAIT = Operation.text("wait");
    private static final Operation<String, String> RELEASE = Operation.text("release");
    private static final Operation<String, String> COUNT = Operation.text("count");

    private record Provider(Child process, PeerInfo peer) {}

    private final List<Provider> providers = new ArrayList<>();
    private String registry = uri();
    private String transport = "tcp";
    private int callMillis = 20;

    @BeforeEach
    void startHub() {
        startEmpty();
    }

    private Provider provider(String service, String budget) throws InterruptedException {
        Child process = closing(Child.start(
                Child.java(NodeProvider.class, registry, service, budget, transport, callMillis), Map.of()));
        providers.add(new Provider(
                process, PeerInfo.fromJson(process.awaitLine("peer ").substring("peer ".length()))));
        return providers.getLast();
    }

    private List<String> ran() {
        return providers.stream()
                .flatMap(provider -> provider.process().out().stream())
                .filter(line -> line.startsWith("ran "))
                .map(line -> line.substring(4))
                .toList();
    }

    private Callers call(List<Target> targets) {
        return closing(new Callers(targets.stream()
                .<Consumer<String>>map(target -> id -> target.call(WORK, id))
                .toList()));
    }

    private static void awaitGate(Target target) {
        await().until(() -> target.callAsync(WORK, "probe")
                .handle((reply, failure) -> failure != null)
                .get());
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "quic", "grpc", "zmq", "ucx"})
    void aRollingRestartFailsAndRepeatsNoCallThoughOneWatchIsSlow(String key) throws Exception {
        transport = key;
        roll(3, 10);
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void alsoAtFullSize() throws Exception {
        roll(10, 50);
    }

    @Test
    void alsoWhileAStandbyTakesOverAfterAKillAndAfterACleanStop() throws Exception {
        Object[] flags = {"--store", "etcd://" + closing(EtcdCluster.start(1)).hosts(), "--standby"};
        HubProcess first = closing(new HubProcess()).start(flags).awaitReady();
        HubProcess second = closing(new HubProcess()).start(flags).awaitStandingBy();
        registry = HubProcess.uri(first, second);
        for (int i = 0; i < 3; i++) {
            provider("s", "PT25S");
        }
        Callers callers = call(IntStream.range(0, 5)
                .mapToObj(i -> closing(loopback()
                                .discover(closing(HubClient.connect(registry)))
                                .start())
                        .service("s"))
                .toList());
        providers.getFirst().process().awaitLine("ran");

        // One provider leaves while there is no hub at all, one as a hub comes up, and one in between two hubs.
        first.process().signal("KILL").awaitExit();
        providers.get(0).process().signal("TERM");
        second.awaitReady();
        providers.get(1).process().signal("TERM");
        provider("s", "PT25S");
        first.start(flags).awaitStandingBy();
        provider("s", "PT25S");
        second.process().signal("TERM");
        providers.get(2).process().signal("TERM");
        first.awaitReady();
        provider("s", "PT25S").process().awaitLine("ran");
        for (Provider old : providers.subList(0, 3)) {
            assertThat(old.process().awaitLine("report")).contains("abandoned 0");
        }

        assertEachRanOnce(callers, 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"etcd", "redis", "consul"})
    void alsoOnEveryOtherBackend(String backend) throws Exception {
        registry = Backends.start(backend, this::closing);
        for (int i = 0; i < 3; i++) {
            provider("s", "PT25S");
        }
        Callers callers = call(IntStream.range(0, 5)
                .mapToObj(i -> closing(loopback()
                                .discover(closing(Registry.open(registry)))
                                .start())
                        .service("s"))
                .toList());

        for (Provider old : List.copyOf(providers)) {
            provider("s", "PT25S").process().awaitLine("ran");
            assertThat(old.process().signal("TERM").awaitLine("report")).contains("abandoned 0; left s, unconfirmed");
        }

        assertEachRanOnce(callers, 0);
    }

    private void roll(int providerCount, int callerCount) throws Exception {
        // Every caller always has a call in flight, but together they make 500 a second, which leaves CPU for JVMs to
        // start.
        callMillis = 2 * callerCount;
        for (int i = 0; i < providerCount; i++) {
            provider("s", "PT25S");
        }
        Proxies slowPath = proxies();
        List<Target> targets = IntStream.range(0, callerCount)
                .mapToObj(i -> closing(Loopback.node(transport)
                                .discover(i == 0 ? client(slowPath) : client())
                                .start())
                        .service("s"))
                .toList();
        targets.getFirst().call(WORK, "first");
        slowPath.open().delayAnswers(Duration.ofSeconds(3));
        Callers callers = call(targets);

        for (Provider old : List.copyOf(providers)) {
            provider("s", "PT25S");
            // With nothing refused, no call needed even the retry of what was not run.
            assertThat(old.process().signal("TERM").awaitLine("report"))
                    .contains("refused 0, abandoned 0; left s, confirmed");
        }
        assertEachRanOnce(callers, 1);
    }

    private void assertEachRanOnce(Callers callers, int otherCalls) throws InterruptedException {
        callers.finish();

        assertThat(callers.failures()).isEmpty();
        await().until(() -> ran().size() >= callers.answered().size() + otherCalls);
        assertThat(ran())
                .hasSize(callers.answered().size() + otherCalls)
                .doesNotHaveDuplicates()
                .hasSizeGreaterThan(100);
    }

    @Test
    void aFrozenCallerIsNamedAndTheProviderLeavesAtItsDeadline() throws Exception {
        Provider provider = provider("s", "PT3S");
        Provider frozen = provider("caller", "PT25S");
        try (Node driver = loopback().start()) {
            driver.peer(frozen.peer()).call(Operation.text("call"), "s");
        }
        frozen.process().signal("STOP");
        assertThat(provider.process().signal("TERM").awaitLine("report"))
                .contains(
                        "no goodbye from [" + frozen.peer().workerId() + "]",
                        "timed out: \"pid " + frozen.process().pid());
        provider.process().awaitExit();
    }

    @Test
    void aFrozenCallerThatTheHubNamedIsNotWaitedForAgain() throws Exception {
        Provider first = provider("s", "PT25S");
        Provider later = provider("other", "PT25S");
        Provider frozen = provider("caller", "PT25S");
        try (Node driver = loopback().start()) {
            List.of("s", "other").forEach(service -> driver.peer(frozen.peer()).call(Operation.text("call"), service));
        }
        frozen.process().signal("STOP");

        assertStopsWithoutASecondWait(first, frozen, "timed out");
        assertStopsWithoutASecondWait(later, frozen, "unconfirmed");
    }

    private static void assertStopsWithoutASecondWait(Provider provider, Provider frozen, String outcome)
            throws Exception {
        assertThat(provider.process().signal("TERM").awaitLine("report"))
                .contains(
                        "no goodbye from [" + frozen.peer().workerId() + "]",
                        "frozen and named by a withdrawal [" + frozen.peer().workerId() + "]",
                        outcome,
                        "pid " + frozen.process().pid());
    }

    @Test
    void allAcceptedWorkCompletesAndNewWorkIsNotRun() throws Exception {
        Provider provider = provider("s", "PT60S");
        Target target = joined(client()).peer(provider.peer()).withTimeout(Duration.ofMinutes(2));
        List<CompletableFuture<String>> slow = IntStream.range(0, 100)
                .mapToObj(i -> target.callAsync(WAIT, "n" + i))
                .toList();
        await().until(() -> provider.process().out().stream()
                        .filter(line -> line.startsWith("waiting"))
                        .count()
                == 100);
        StreamReader<String> stream = target.stream(COUNT, "50000");
        provider.process().signal("TERM");
        awaitGate(target);
        failure(Outcome.NOT_RUN, target.callAsync(WORK, "refused"));

        assertThatThrownBy(() -> target.stream(COUNT, "1")).hasMessageContaining("was not run");

        target.send(RELEASE, "");
        assertThat(slow)
                .extracting(CompletableFuture::join)
                .containsExactlyElementsOf(
                        IntStream.range(0, 100).mapToObj(i -> "n" + i).toList());
        List<String> streamed = new ArrayList<>();
        stream.forEach(streamed::add);
        assertThat(streamed)
                .isEqualTo(IntStream.range(0, 50_000).mapToObj(String::valueOf).toList());
        assertThat(provider.process().awaitLine("report")).containsPattern("finished 10[0-2], refused 3, abandoned 0;");
        assertThat(ran()).doesNotContain("refused");
    }

    @Test
    void aHandlerThatNeverReturnsIsAbandonedAtTheDeadlineAndReported() throws Exception {
        Provider provider = provider("s", "PT2S");
        Target target = joined(client()).service("s").withTimeout(Duration.ofHours(1));
        Future<String> stuck = target.callAsync(WAIT, "");
        Iterator<String> stream = target.stream(COUNT, "2").iterator();
        provider.process().awaitLine("waiting");
        assertThat(provider.process().signal("TERM").awaitLine("report")).contains("abandoned {wait=1}, streams cut 1");
        provider.process().awaitExit();
        failure(Outcome.UNKNOWN, stuck);
        assertThat(stream.next()).isEqualTo("0");
        assertThatThrownBy(stream::hasNext).isInstanceOf(StreamException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"quic", "grpc", "zmq", "ucx"})
    void aKillEndsAWaitingCallOnEveryTransport(String key) throws Exception {
        transport = key;
        Provider victim = provider("s", "PT25S");
        Target target = closing(Loopback.node(key).start()).peer(victim.peer()).withTimeout(Duration.ofHours(1));
        Future<String> caught = target.callAsync(WAIT, "");
        victim.process().awaitLine("waiting");

        victim.process().signal("KILL").awaitExit();

        failure(Outcome.UNKNOWN, caught);
        failure(Outcome.NOT_RUN, target.callAsync(WORK, ""));
    }

    @Test
    void aDrainingHandlerCanStillCallAnotherService() throws Exception {
        Provider first = provider("s", "PT60S");
        provider("other", "PT25S");
        Target target = joined(client()).peer(first.peer());
        Future<String> call = target.callAsync(WAIT, "then call");
        first.process().awaitLine("waiting");
        first.process().signal("TERM");
        awaitGate(target);
        target.send(RELEASE, "");
        assertThat(call.get()).isEqualTo("called");
    }

    @Test
    void afterAKillUnsentCallsGoElsewhereAndThoseOfUnknownOutcomeFailAndAreNotReplayed() throws Exception {
        for (int i = 0; i < 3; i++) {
            provider("s", "PT25S");
        }
        Provider victim = providers.getFirst();
        Node node = joined(client());
        Target service = node.service("s").withTimeout(Duration.ofHours(1));
        Future<String> caught = node.service(
                        "s",
                        all -> all.where(endpoint ->
                                endpoint.id().equals(victim.peer().instanceId().toString())))
                .withTimeout(Duration.ofHours(1))
                .callAsync(WAIT, "");
        victim.process().awaitLine("waiting");
        Callers callers = call(Collections.nCopies(20, service));
        victim.process().awaitLine("ran");

        victim.process().signal("KILL").awaitExit();

        failure(Outcome.UNKNOWN, caught);
        int before = callers.answered().size();
        await().until(() -> callers.answered().size() > before + 500);
        callers.finish();
        assertThat(listedIds("s")).as("the hub has yet to notice").hasSize(3);
        assertThat(callers.failures())
                .hasSizeLessThanOrEqualTo(20)
                .allMatch(failure -> ((CallException) failure).outcome() == Outcome.UNKNOWN);
        assertThat(ran()).doesNotHaveDuplicates();
    }

    @Test
    void aPauseOfTheHubEvictsNoNode() throws Exception {
        hub.close();
        Path config = Files.createTempFile("hub", ".yaml");
        closing(() -> Files.delete(config));
        Files.writeString(config, "server: {heartbeat_interval_ms: 1000, heartbeat_max_failures: 1}");
        HubProcess paused = closing(new HubProcess()).start("--config", config).awaitReady();
        Child hubProcess = paused.process();
        Node node = closing(loopback().start());
        Gate firstProbe = closing(new Gate());
        Gate firstAnswer = closing(new Gate());
        AtomicInteger probes = new AtomicInteger();
        node.handle(Operation.text("velo_hub_heartbeat"), request -> {
            if (probes.incrementAndGet() == 1) {
                firstProbe.pass();
                firstAnswer.pass();
            }
            return "{\"seq\":0,\"ok\":true}";
        });
        paused.control
                .post("/v1/instances", "{'peer':" + node.peerInfo().toJson() + "}")
                .is(200);

        firstProbe.awaitReached();
        hubProcess.signal("STOP");
        firstProbe.open();
        stays(Duration.ofSeconds(2), () -> probes.get() == 1);
        hubProcess.signal("CONT");

        await().until(() -> probes.get() >= 3);
        assertThat(hubProcess.err()).noneMatch(line -> line.contains("Evicting"));
    }
}
