package dev.muster.bench.node;

import io.etcd.jetcd.Client;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** grpc-java at its quickest: raw bytes, no retries and no deadlines. {@code direct} runs both ends on the event loop. */
record GrpcContender(boolean direct) implements Contender {
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("bench/echo")
            .build();
    private static final MethodDescriptor<byte[], byte[]> ITEMS = ECHO.toBuilder()
            .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
            .setFullMethodName("bench/items")
            .build();
    private static final int ITEMS_PER_REQUEST = 1024;

    /** Sends for as long as flow control allows, each time that it does. */
    private static void serveItems(byte[] request, StreamObserver<byte[]> observer) {
        ServerCallStreamObserver<byte[]> replies = (ServerCallStreamObserver<byte[]>) observer;
        Items items = new Items();
        AtomicBoolean done = new AtomicBoolean();
        replies.setOnReadyHandler(() -> {
            while (!done.get() && replies.isReady()) {
                if (items.hasNext(request)) {
                    replies.onNext(items.next());
                } else {
                    done.set(true);
                    replies.onCompleted();
                }
            }
        });
    }

    /** Asks for items in bulk, which is quicker than the stubs' one at a time. */
    private static Future<Long> readItems(ClientCall<byte[], byte[]> call, byte[] request) {
        CompletableFuture<Long> count = new CompletableFuture<>();
        Items items = new Items();
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(byte[] item) {
                        items.check(item);
                        if (items.count() % ITEMS_PER_REQUEST == 0) {
                            call.request(ITEMS_PER_REQUEST);
                        }
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        if (status.isOk()) {
                            count.complete(items.count());
                        } else {
                            count.completeExceptionally(status.asException());
                        }
                    }
                },
                new Metadata());
        call.request(2 * ITEMS_PER_REQUEST);
        call.sendMessage(request);
        call.halfClose();
        return count;
    }

    private static final class Sized extends ByteArrayInputStream implements KnownLength {
        Sized(byte[] bytes) {
            super(bytes);
        }
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] value) {
            return new Sized(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readNBytes(stream.available());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public String serve() throws IOException {
        NettyServerBuilder server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(ServerServiceDefinition.builder("bench")
                        .addMethod(ITEMS, ServerCalls.asyncServerStreamingCall(GrpcContender::serveItems))
                        .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, reply) -> {
                            reply.onNext(request);
                            reply.onCompleted();
                        }))
                        .build());
        return String.valueOf(
                (direct ? server.directExecutor() : server).build().start().getPort());
    }

    @Override
    public Client connect(String server) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(server)))
                .usePlaintext()
                .disableRetry();
        ManagedChannel channel = (direct ? builder.directExecutor() : builder).build();
        return new Client() {
            @Override
            public Future<Long> stream(byte[] request) {
                return readItems(channel.newCall(ITEMS, CallOptions.DEFAULT), request);
            }

            @Override
            public byte[] call(byte[] request) {
                return ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, request);
            }

            @Override
            public void callAsync(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onFailure) {
                ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), request, new StreamObserver<>() {
                    @Override
                    public void onNext(byte[] reply) {
                        onReply.accept(reply);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        onFailure.accept(failure);
                    }

                    @Override
                    public void onCompleted() {}
                });
            }
        };
    }
}
