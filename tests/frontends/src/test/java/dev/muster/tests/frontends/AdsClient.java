package dev.muster.tests.frontends;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** One stream, whose every request the test makes itself. */
final class AdsClient implements AutoCloseable {
    static final String ASSIGNMENTS = "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment";
    static final String CLUSTERS = "type.googleapis.com/envoy.config.cluster.v3.Cluster";
    static final String LISTENERS = "type.googleapis.com/envoy.config.listener.v3.Listener";
    static final String ROUTES = "type.googleapis.com/envoy.config.route.v3.RouteConfiguration";

    final BlockingQueue<DiscoveryResponse> responses = new LinkedBlockingQueue<>();
    final CompletableFuture<Status> ended = new CompletableFuture<>();
    final StreamObserver<DiscoveryRequest> requests;
    private final ManagedChannel channel;
    private final Node.Builder node = Node.newBuilder().setId("tester");
    private final Map<String, List<String>> names = new HashMap<>();

    AdsClient(int port) {
        this(port, InsecureChannelCredentials.create());
    }

    AdsClient(int port, ChannelCredentials credentials) {
        channel =
                Grpc.newChannelBuilderForAddress("127.0.0.1", port, credentials).build();
        requests = AggregatedDiscoveryServiceGrpc.newStub(channel).streamAggregatedResources(new StreamObserver<>() {
            @Override
            public void onNext(DiscoveryResponse response) {
                responses.add(response);
            }

            @Override
            public void onError(Throwable failure) {
                ended.complete(Status.fromThrowable(failure));
            }

            @Override
            public void onCompleted() {
                ended.complete(Status.OK);
            }
        });
    }

    AdsClient with(String key, String value) {
        node.mergeMetadata(Struct.newBuilder()
                .putFields(key, Value.newBuilder().setStringValue(value).build())
                .build());
        return this;
    }

    AdsClient inZone(String zone) {
        node.setLocality(Locality.newBuilder().setZone(zone));
        return this;
    }

    AdsClient subscribe(String type, String... wanted) {
        return resume("", type, wanted);
    }

    AdsClient resume(String version, String type, String... wanted) {
        names.put(type, List.of(wanted));
        requests.onNext(request(type).setVersionInfo(version).build());
        return this;
    }

    private DiscoveryRequest.Builder request(String type) {
        return DiscoveryRequest.newBuilder().setNode(node).setTypeUrl(type).addAllResourceNames(names.get(type));
    }

    DiscoveryResponse next() throws InterruptedException {
        return requireNonNull(responses.poll(30, SECONDS), () -> "no response came, and the stream is " + ended);
    }

    DiscoveryResponse ack(DiscoveryResponse response) {
        requests.onNext(request(response.getTypeUrl())
                .setVersionInfo(response.getVersionInfo())
                .setResponseNonce(response.getNonce())
                .build());
        return response;
    }

    void nack(DiscoveryResponse response) {
        requests.onNext(request(response.getTypeUrl())
                .setResponseNonce(response.getNonce())
                .setErrorDetail(com.google.rpc.Status.newBuilder().setMessage("no"))
                .build());
    }

    static <T extends Message> List<T> unpack(DiscoveryResponse response, Class<T> type)
            throws InvalidProtocolBufferException {
        List<T> all = new ArrayList<>();
        for (Any resource : response.getResourcesList()) {
            all.add(resource.unpack(type));
        }
        return all;
    }

    /** Each endpoint as {@code IP:PORT}. */
    static List<String> addresses(DiscoveryResponse response) throws InvalidProtocolBufferException {
        return unpack(response, ClusterLoadAssignment.class).stream()
                .flatMap(assignment -> assignment.getEndpointsList().stream())
                .flatMap(locality -> locality.getLbEndpointsList().stream())
                .map(endpoint -> endpoint.getEndpoint().getAddress().getSocketAddress())
                .map(socket -> socket.getAddress() + ":" + socket.getPortValue())
                .toList();
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
