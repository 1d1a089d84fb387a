package dev.muster.hub.raft.internal.consensus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.server.internal.config.ListenerConfig;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.grpc.GrpcUtil;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.Channel;
import org.apache.ratis.thirdparty.io.grpc.ClientInterceptors;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.MetadataUtils;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.thirdparty.io.netty.channel.ConnectTimeoutException;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.jspecify.annotations.Nullable;

/** Calls the {@link MemberService} of other members. Thread-safe. */
public final class MemberClient implements AutoCloseable {
    private final @Nullable SslContext tls;
    private final Map<String, ManagedChannel> channels = new ConcurrentHashMap<>();
    private volatile boolean closed;

    public MemberClient(ListenerConfig listener) {
        this.tls = listener.isTls() ? GrpcUtil.buildSslContextForClient(ClusterPort.tls(listener)) : null;
    }

    /** Only that member answers. */
    public CompletableFuture<byte[]> call(Peer member, MemberService.Method method, byte[] request, Duration timeout) {
        Metadata headers = new Metadata();
        headers.put(ClusterPort.ADDRESSEE, member.id());
        return call(requireNonNull(member.address()), headers, method, request, timeout);
    }

    /** Whichever hub has the address answers. It fails with a {@link ConnectException} if nothing listens there. */
    public CompletableFuture<byte[]> describe(String address, Duration timeout) {
        return call(address, new Metadata(), MemberService.Method.DESCRIBE, new byte[0], timeout);
    }

    private CompletableFuture<byte[]> call(
            String address, Metadata headers, MemberService.Method method, byte[] request, Duration timeout) {
        ManagedChannel channel = channels.computeIfAbsent(address, this::dial);
        if (closed) {
            close();
        }
        Channel addressed = ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers));
        CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(timeout.toNanos(), NANOSECONDS);
        CompletableFuture<byte[]> answer = new CompletableFuture<>();
        ClientCalls.asyncUnaryCall(
                addressed.newCall(ClusterPort.describe(method), options), request, new StreamObserver<>() {
                    @Override
                    public void onNext(byte[] bytes) {
                        answer.complete(bytes);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        Status status = Status.fromThrowable(failure);
                        // The connection may be silently dead, and a channel that has failed waits ever longer before
                        // it dials again.
                        if (status.getCode() != Status.Code.ABORTED && channels.remove(address, channel)) {
                            channel.shutdown();
                        }
                        answer.completeExceptionally(
                                wasRefused(status)
                                        ? new ConnectException(explain(status))
                                        : new IOException(explain(status)));
                    }

                    @Override
                    public void onCompleted() {}
                });
        return answer;
    }

    /** Linux gives a connection that timed out the same type, but the call's own timeout is far shorter. */
    private static boolean wasRefused(Status status) {
        return status.getCause() instanceof ConnectException && !(status.getCause() instanceof ConnectTimeoutException);
    }

    private static String explain(Status status) {
        if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
            return "it did not answer in time";
        }
        return status.getCause() != null
                ? Text.describe(Tasks.rootCause(status.getCause()))
                : Text.escape(requireNonNullElse(
                        status.getDescription(), status.getCode().name()));
    }

    private ManagedChannel dial(String address) {
        Endpoint member = Endpoint.parse(address);
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(member.host(), member.port())
                .proxyDetector(target -> null)
                .directExecutor();
        return (tls == null ? builder.usePlaintext() : builder.sslContext(tls)).build();
    }

    @Override
    public void close() {
        closed = true;
        channels.values().forEach(ManagedChannel::shutdownNow);
        channels.clear();
    }
}
