package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static dev.muster.integrations.grpc.internal.Fleet.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.Withdrawal;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolverRegistry;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResolverTest {
    private static final List<InetAddress> LOOPBACK = List.of(InetAddress.getLoopbackAddress());

    @AutoClose
    private final Fleet fleet = new Fleet();

    private ManagedChannel watching(Supplier<Watcher> watch) {
        return fleet.channel(Fleet.builder(new Discovery() {
            @Override
            public Update resolve(String service) {
                throw new AssertionError("a channel never polls");
            }

            @Override
            public Watcher watch(String service) {
                return watch.get();
            }
        }));
    }

    private ManagedChannel lookingUp(HostTable.Dns dns) {
        return fleet.channel(ChannelArgs.setDns(Fleet.builder(fleet.registry), dns));
    }

    @Test
    void targetsWithNoSchemeStayWithDns() {
        NameResolverRegistry resolvers = NameResolverRegistry.getDefaultRegistry();
        assertThat(resolvers.getProviderForScheme("muster")).isInstanceOf(ResolverProvider.class);
        assertThat(resolvers.getDefaultScheme()).isEqualTo("dns");
    }

    @ParameterizedTest
    @CsvSource({
        "muster://greeter, three slashes",
        "muster://localhost/greeter, three slashes",
        "muster:greeter, three slashes",
        "muster:///greeter#x, three slashes",
        "muster:///, service name",
        "muster:///a/b, service name",
        "muster:///greeter?zome=a, unknown parameter \"zome\"",
        "muster:///greeter?zone=a&zone=b, needs one value",
        "muster:///greeter?balance=fastest, no balancing policy",
        "muster://user:secret@localhost/greeter, three slashes",
        "muster:///redis://:secret@localhost, no host or port",
        "muster:///secret%40localhost, no host or port",
        "muster:///greeter?token=secret, unknown parameter \"token\"",
        "muster:///greeter?secret, unknown parameter"
    })
    void aBadTargetIsRefusedWhenTheChannelIsBuilt(String target, String message) {
        assertThatThrownBy(() -> fleet.channel(ManagedChannelBuilder.forTarget(target)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("secret");
    }

    @Test
    void aServiceWithNothingToCallSaysWhyUntilAProviderArrives() throws Exception {
        ManagedChannel channel = fleet.channel();
        assertThatThrownBy(() -> call(channel))
                .hasMessage("UNAVAILABLE: no endpoint of ports to call: none is registered");

        fleet.list(fleet.endpoint().withWeight(0));
        fleet.list(Endpoint.of("127.0.0.1", 0).withMetadata("muster.peer", "gA=="));
        await().untilAsserted(() -> assertThatThrownBy(() -> call(channel))
                .hasMessageEndingWith("none of 2 has a port and a weight above 0"));

        Endpoint usable = fleet.list(fleet.endpoint()).endpoint();
        await().ignoreExceptions().until(() -> call(channel) == usable.port());
    }

    @Test
    void aCallWaitsWhileTheServiceLoads() throws Exception {
        Endpoint endpoint = fleet.list(fleet.endpoint()).endpoint();
        CompletableFuture<Watcher> slow = new CompletableFuture<>();
        Future<Integer> result = Fleet.begin(watching(slow::join), Fleet.NOW);
        assertThat(result).isNotDone();

        slow.complete(fleet.registry.watch(Fleet.SERVICE));
        assertThat(result.get()).isEqualTo(endpoint.port());
    }

    @Test
    void anOutageFailsCallsOnlyBeforeTheFirstList() throws Exception {
        Endpoint endpoint = fleet.list(fleet.endpoint()).endpoint();
        Watcher only = fleet.registry.watch(Fleet.SERVICE);
        AtomicBoolean up = new AtomicBoolean();
        AtomicInteger refusals = new AtomicInteger();
        ManagedChannel channel = watching(() -> {
            if (up.getAndSet(false)) {
                return only;
            }
            refusals.incrementAndGet();
            throw new RegistryException("it is down");
        });
        assertThatThrownBy(() -> call(channel))
                .hasMessage("UNAVAILABLE: ports has not loaded from the registry: it is down");

        up.set(true);
        await().ignoreExceptions().until(() -> call(channel) == endpoint.port());

        refusals.set(0);
        only.close();
        await().until(() -> refusals.get() > 0);
        assertThat(call(channel)).isEqualTo(endpoint.port());
    }

    @Test
    void aSlowLookupHoldsUpOnlyTheCallsThatNeedIt() throws Exception {
        Endpoint named = Endpoint.of("slow.invalid", fleet.server().getPort());
        fleet.list(named);
        Lease literal = fleet.list(fleet.endpoint());
        CompletableFuture<List<InetAddress>> slow = new CompletableFuture<>();
        ManagedChannel channel = lookingUp(host -> slow.join());
        assertThat(call(channel)).isEqualTo(literal.endpoint().port());

        assertThat(fleet.registry.withdraw(literal, Duration.ofSeconds(30)).outcome())
                .isEqualTo(Withdrawal.Outcome.CONFIRMED);
        Future<Integer> result = Fleet.begin(channel, Fleet.NOW);
        await().until(() -> channel.getState(false) == ConnectivityState.CONNECTING);
        slow.complete(LOOPBACK);
        assertThat(result.get()).isEqualTo(named.port());
    }

    @Test
    @Tag("long")
    void aFailedLookupIsNamedAndRepeated() throws Exception {
        int port = fleet.server().getPort();
        fleet.list(Endpoint.of("late.invalid", port));
        AtomicBoolean known = new AtomicBoolean();
        ManagedChannel channel = lookingUp(host -> {
            if (!known.get()) {
                throw new UnknownHostException("no such name");
            }
            return LOOPBACK;
        });
        assertThatThrownBy(() -> call(channel)).hasMessageEndingWith("cannot look up late.invalid: no such name");

        known.set(true);
        await().ignoreExceptions().until(() -> call(channel) == port);
    }

    @Test
    void aChannelThatWasIdleFollowsAgain() throws Exception {
        Lease first = fleet.list(fleet.endpoint());
        ManagedChannel channel = fleet.channel();
        assertThat(call(channel)).isEqualTo(first.endpoint().port());

        channel.enterIdle();
        await().until(() -> channel.getState(false) == ConnectivityState.IDLE);
        fleet.registry.deregister(first);
        int port = fleet.server().getPort();
        fleet.list(Endpoint.of("localhost", port));
        assertThat(call(channel)).isEqualTo(port);
    }
}
