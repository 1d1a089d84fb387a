package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static dev.muster.integrations.grpc.internal.Fleet.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoliciesTest {
    @AutoClose
    private final Fleet fleet = new Fleet();

    private ManagedChannelBuilder<?> builder(String query) {
        return Fleet.builder(fleet.registry, query);
    }

    private static Set<Integer> answers(Channel channel) {
        return Stream.generate(() -> call(channel)).limit(60).collect(Collectors.toSet());
    }

    @ParameterizedTest
    @ValueSource(strings = {"pick_first", "round_robin", "muster"})
    void theUsersServiceConfigAppliesAndAWithdrawalStillWaitsForItsCall(String policy) throws Exception {
        Lease lease = fleet.list(fleet.endpoint());
        Map<String, ?> limit =
                Map.of("name", List.of(Map.of("service", "Ports", "method", "Now")), "maxResponseMessageBytes", 1.0);
        ManagedChannel channel = fleet.channel(builder("")
                .defaultLoadBalancingPolicy(policy)
                .defaultServiceConfig(Map.of("methodConfig", List.of(limit))));
        assertThatThrownBy(() -> call(channel)).hasMessageStartingWith("RESOURCE_EXHAUSTED");

        Fleet.OpenCall open = fleet.openUnary(channel);
        assertThat(fleet.registry.withdraw(lease, Duration.ofMillis(100)).outcome())
                .isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        assertThat(open.finish()).isEqualTo(lease.endpoint().port());
    }

    @Test
    void theOwnZoneIsPreferredWhileItCanBeReached() throws Exception {
        Server near = fleet.server();
        fleet.list(Endpoint.of("127.0.0.1", near.getPort()).withMetadata("zone", "eu 1"));
        Lease far = fleet.list(fleet.endpoint());
        ManagedChannel channel = fleet.channel(builder("?zone=eu%201&balance=least-loaded"));
        await().until(() -> answers(channel).equals(Set.of(near.getPort())));
        near.shutdownNow();
        await().ignoreExceptions()
                .until(() -> answers(channel).equals(Set.of(far.endpoint().port())));
    }

    @Test
    void aHeaderKeepsItsCallsOnOneEndpoint() throws Exception {
        for (int i = 0; i < 3; i++) {
            fleet.list(fleet.endpoint());
        }
        ManagedChannel channel = fleet.channel(builder("?hash_header=User"));
        await().until(() -> answers(channel).size() == 3);
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("user", Metadata.ASCII_STRING_MARSHALLER), "u1");
        assertThat(answers(ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers))))
                .hasSize(1);
    }
}
