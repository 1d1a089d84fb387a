package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Handler;
import dev.muster.node.HandlerException;
import dev.muster.node.Operation;
import dev.muster.node.StreamException;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.ErrorText;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Services over a registry that is no hub. */
class ServiceCallsTest extends NodeFixture {
    private final Registry registry = MemoryRegistry.withoutExpiry();
    private final Node caller = start(loopback().join(registry));
    private final Target service = caller.service("s");

    private Node provider(String name, Handler<String, String> handler) {
        Node node = start(loopback().join(registry));
        if (handler != null) {
            node.handle(WORK, handler);
        }
        node.serve("s", 100, Map.of("name", name));
        await().ignoreExceptions().until(() -> {
            Throwable failure = caller.service("s", all -> all.where("name", name))
                    .callAsync(Operation.text("absent"), "")
                    .handle((reply, thrown) -> thrown)
                    .get();
            return failure.getMessage().contains("not found");
        });
        return node;
    }

    private Set<String> replies(Target target) {
        return Stream.generate(() -> target.call(WORK, "")).limit(100).collect(Collectors.toSet());
    }

    @Test
    void callsSpreadOverTheNodesAndSkipEndpointsThatAreNone() {
        registry.register("s", Endpoint.parse("192.0.2.1:80"), Lease.DEFAULT_TTL);
        assertThat(failure(Outcome.NOT_RUN, service.callAsync(WORK, ""))).hasMessageContaining("no endpoint of s");
        provider("a", request -> "a");
        provider("b", request -> "b");
        assertThat(replies(service)).containsOnly("a", "b");
        assertThat(replies(caller.service("s", all -> all.prefer("name", "b")))).containsOnly("b");
    }

    @Test
    void aKeyKeepsItsCallsOnOneNode() {
        provider("a", request -> "a");
        provider("b", request -> "b");
        assertThat(IntStream.range(0, 30)
                        .mapToObj(i -> replies(service.withKey("user-" + i).withHeader("h", "v")))
                        .distinct())
                .containsExactlyInAnyOrder(Set.of("a"), Set.of("b"));
    }

    @Test
    void aCallerReadsAHandlersCodeAndIsToldThePeersAddress() {
        Node node = provider("a", request -> {
            HandlerException coded = new HandlerException("no.such_user", "nobody is called " + request.body());
            throw request.body().isEmpty() ? new IllegalStateException(ErrorText.of(coded)) : coded;
        });
        Operation<String, String> streamed = Operation.text("streamed");
        node.handleStream(streamed, (request, replies) -> {
            throw new HandlerException("QUOTA", "used up");
        });
        assertThatThrownBy(() -> service.call(WORK, "x")).isInstanceOfSatisfying(CallException.class, failure -> {
            assertThat(failure.outcome()).isEqualTo(Outcome.FAILED);
            assertThat(failure.code()).hasValue("no.such_user");
            assertThat(failure)
                    .hasMessageContainingAll(
                            registry.resolve("s").endpoints().getFirst().address(), "nobody is called x");
        });
        assertThat(failure(Outcome.FAILED, service.sendAcknowledgedAsync(WORK, "x"))
                        .code())
                .hasValue("no.such_user");
        assertThat(failure(Outcome.FAILED, service.callAsync(WORK, "")).code()).isEmpty();
        try (StreamReader<String> reader = service.stream(streamed, "")) {
            assertThatThrownBy(reader.iterator()::hasNext)
                    .isInstanceOfSatisfying(
                            StreamException.class,
                            failure -> assertThat(failure.code()).hasValue("QUOTA"));
        }
        assertThatThrownBy(() -> new HandlerException("a: b", "")).isInstanceOf(MalformedException.class);
    }

    @Test
    void theFirstCallsToAServiceKeepTheirOrder() {
        Node provider = start(loopback().join(registry));
        provider.handle(WORK, Dispatch.orderedBySender(), request -> String.valueOf(started.getAndIncrement()));
        provider.serve("fresh");
        Target fresh = caller.service("fresh");
        List<CompletableFuture<String>> calls =
                IntStream.range(0, 500).mapToObj(i -> fresh.callAsync(WORK, "")).toList();
        assertThat(calls.stream().map(CompletableFuture::join).map(Integer::valueOf))
                .isSorted();
    }

    @Test
    void onlyWhatWasNotRunGoesOnToAnotherNode() {
        provider("draining", request -> "draining").beginDrain();
        provider("older version", null);
        provider("sound", request -> {
            started.incrementAndGet();
            return Optional.of(request.body())
                    .filter(String::isEmpty)
                    .map(empty -> "sound")
                    .orElseThrow();
        });
        assertThat(replies(service)).containsOnly("sound");

        provider("second", request -> {
            throw new IllegalStateException("ran " + started.incrementAndGet());
        });
        failure(Outcome.FAILED, service.callAsync(WORK, "throw"));
        assertThat(started).hasValue(101);
    }

    @Test
    void aNodeGoesOnServingUntilItsCallersHaveLetGo() throws Exception {
        Node leaving = provider("leaving", this::blocked);
        Future<String> call = service.callAsync(WORK, "finished");
        await().until(() -> started.get() == 1);
        Future<ShutdownReport> shutdown = async(() -> leaving.shutdown(ShutdownPolicy.standard()));
        await().until(() -> registry.services().isEmpty());
        assertThatThrownBy(() -> leaving.serve("again")).hasMessageContaining("shutting down");
        Future<String> notGatedYet = caller.peer(leaving.peerInfo()).callAsync(WORK, "direct");
        await().until(() -> started.get() == 2);
        release.countDown();
        assertThat(List.of(call.get(), notGatedYet.get())).containsExactly("finished", "direct");
        assertThat(shutdown.get().withdrawals()).isEqualTo(Map.of("s", Withdrawal.of(Withdrawal.Outcome.CONFIRMED)));
    }

    @Test
    void plainEndpointsWithIdsLikeANodesFailNoCallAndAreLookedUpOnce() {
        for (int i = 0; i < 100; i++) {
            registry.register(
                    "s", Endpoint.parse("192.0.2.1:80").withId(UUID.randomUUID().toString()), Lease.DEFAULT_TTL);
        }
        Node provider = provider("a", request -> "a");
        List<WorkerId> lookedUp = new CopyOnWriteArrayList<>();
        Target mixed = start(loopback().discover(registry).peerLookup(worker -> {
                    lookedUp.add(worker);
                    return Optional.empty();
                }))
                .service("s");
        assertThat(replies(mixed)).containsOnly("a");

        // Its refusal sends the call on to the others, which are sidelined but would still be picked.
        provider.beginDrain();
        failure(Outcome.NOT_RUN, mixed.callAsync(Operation.text("absent"), ""));

        assertThat(lookedUp).hasSize(100).doesNotHaveDuplicates();
    }
}
