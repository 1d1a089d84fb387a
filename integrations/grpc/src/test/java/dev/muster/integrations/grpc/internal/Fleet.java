package dev.muster.integrations.grpc.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.integrations.grpc.GrpcChannels;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.NameResolver;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Real servers on loopback that answer with their port, a registry, and channels to them. */
public final class Fleet implements AutoCloseable {
    public static final String SERVICE = "ports";
    static final MethodDescriptor<Integer, Integer> NOW = method("Now", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<Integer, Integer> LATER = method("Later", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<Integer, Integer> STREAM =
            method("Stream", MethodDescriptor.MethodType.SERVER_STREAMING);

    public final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    private final BlockingQueue<Runnable> unanswered = new LinkedBlockingQueue<>();
    private final Deque<Runnable> cleanups = new ArrayDeque<>();

    /** A call that its server has received, and answers when {@code answer} is run. */
    public record OpenCall(Future<Integer> result, Runnable answer) {
        public int finish() throws InterruptedException, ExecutionException {
            answer.run();
            return result.get();
        }
    }

    public static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
    }

    private static MethodDescriptor<Integer, Integer> method(String name, MethodDescriptor.MethodType type) {
        MethodDescriptor.Marshaller<Integer> twoBytes = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(Integer value) {
                return new ByteArrayInputStream(new byte[] {(byte) (value >> 8), value.byteValue()});
            }

            @Override
            public Integer parse(InputStream bytes) {
                try {
                    return (bytes.read() << 8) | bytes.read();
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            }
        };
        return MethodDescriptor.newBuilder(twoBytes, twoBytes)
                .setType(type)
                .setFullMethodName("Ports/" + name)
                .build();
    }

    public Server unstarted(int port) {
        return unstarted(NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
    }

    Server unstarted(ServerBuilder<?> builder) {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder("Ports");
        for (var method : List.of(NOW, LATER, STREAM)) {
            service.addMethod(method, (call, headers) -> {
                call.request(1);
                if (method.equals(NOW)) {
                    answer(call);
                } else {
                    unanswered.add(() -> answer(call));
                }
                return new ServerCall.Listener<>() {};
            });
        }
        Server server = builder.addService(service.build()).build();
        cleanups.push(server::shutdownNow);
        return server;
    }

    private static void answer(ServerCall<Integer, Integer> call) {
        call.sendHeaders(new Metadata());
        call.sendMessage(((InetSocketAddress) call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR)).getPort());
        call.close(Status.OK, new Metadata());
    }

    public Server server() throws IOException {
        return unstarted(0).start();
    }

    Endpoint endpoint() throws IOException {
        return Endpoint.of("127.0.0.1", server().getPort());
    }

    Lease list(Endpoint endpoint) {
        return registry.register(SERVICE, endpoint, Duration.ofHours(1));
    }

    static ManagedChannelBuilder<?> builder(Discovery discovery) {
        return builder(discovery, "");
    }

    static ManagedChannelBuilder<?> builder(Discovery discovery, String query) {
        ManagedChannelBuilder<?> builder = ManagedChannelBuilder.forTarget("muster:///" + SERVICE + query);
        builder.usePlaintext().disableRetry();
        try {
            return GrpcChannels.resolveWith(discovery, builder);
        } catch (IllegalStateException olderGrpc) {
            return resolveByFactory(discovery, builder);
        }
    }

    @SuppressWarnings("deprecation")
    private static ManagedChannelBuilder<?> resolveByFactory(Discovery discovery, ManagedChannelBuilder<?> builder) {
        return builder.nameResolverFactory(new NameResolver.Factory() {
            @Override
            public NameResolver newNameResolver(URI target, NameResolver.Args args) {
                return new Resolver(
                        discovery, Target.parse(target), args, host -> List.of(InetAddress.getAllByName(host)));
            }

            @Override
            public String getDefaultScheme() {
                return "muster";
            }
        });
    }

    public ManagedChannel channel() {
        return channel(builder(registry));
    }

    ManagedChannel channel(ManagedChannelBuilder<?> builder) {
        ManagedChannel channel = builder.build();
        cleanups.push(channel::shutdownNow);
        return channel;
    }

    /** The port of the server that answered. */
    public static int call(Channel channel) {
        return ClientCalls.blockingUnaryCall(channel, NOW, CallOptions.DEFAULT.withDeadlineAfter(30, SECONDS), 0);
    }

    static Future<Integer> begin(Channel channel, MethodDescriptor<Integer, Integer> method) {
        return ClientCalls.futureUnaryCall(channel.newCall(method, CallOptions.DEFAULT), 0);
    }

    public OpenCall openUnary(Channel channel) throws InterruptedException {
        return new OpenCall(begin(channel, LATER), unanswered.take());
    }

    public OpenCall openStream(Channel channel) throws InterruptedException {
        return new OpenCall(begin(channel, STREAM), unanswered.take());
    }

    @Override
    public void close() {
        cleanups.forEach(Runnable::run);
        registry.close();
    }
}
