package dev.muster.node.grpc.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.transport.Dialler;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import dev.muster.node.spi.StreamTransport;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Each stream is one call, whose metadata names it. */
public final class GrpcStreams implements StreamTransport {
    private static final String KEY = "grpc-stream";
    private static final int OPENING_SECONDS = 20;
    private static final Metadata.Key<String> ANCHOR = Metadata.Key.of("x-anchor-id", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<String> SESSION =
            Metadata.Key.of("x-session-id", Metadata.ASCII_STRING_MARSHALLER);

    private final IpListener listener;
    private final Duration grace;
    private final Set<StreamWriter> writers = ConcurrentHashMap.newKeySet();
    private final Dialler dialler = new Dialler();
    private volatile @Nullable GrpcServer grpc;

    public GrpcStreams(IpListener listener, Duration grace) {
        this.listener = listener;
        this.grace = grace;
    }

    @Override
    public String key() {
        return KEY;
    }

    @Override
    public byte[] start(Acceptor acceptor) throws IOException {
        if (grpc != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        GrpcServer started =
                new GrpcServer(KEY, listener, accepted -> {}, GrpcStreams::closingIdle, (call, headers) -> {
                    CallReader reader = new CallReader(call);
                    try {
                        long anchor = Long.parseUnsignedLong(requireNonNullElse(headers.get(ANCHOR), ""));
                        long session = Long.parseUnsignedLong(requireNonNullElse(headers.get(SESSION), ""));
                        call.sendHeaders(new Metadata());
                        Thread.ofVirtual()
                                .name("muster-stream-reader")
                                .start(() -> acceptor.accept(anchor, session, reader));
                    } catch (NumberFormatException e) {
                        call.close(
                                Status.INVALID_ARGUMENT.withDescription("x-anchor-id and x-session-id must be numbers"),
                                new Metadata());
                    }
                    return reader;
                });
        grpc = started;
        return started.listen(listener);
    }

    /** A connection that opens no stream is not kept. */
    private static NettyServerBuilder closingIdle(NettyServerBuilder server) {
        return server.handshakeTimeout(OPENING_SECONDS, SECONDS).maxConnectionIdle(OPENING_SECONDS, SECONDS);
    }

    @Override
    public Writer connect(byte[] entry, long anchor, long session) throws IOException {
        return dialler.dial(PeerAddresses.resolve(KEY, entry), (remote, timeout) -> {
            Metadata headers = new Metadata();
            headers.put(ANCHOR, Long.toUnsignedString(anchor));
            headers.put(SESSION, Long.toUnsignedString(session));
            StreamWriter writer = new StreamWriter(
                    GrpcServer.channel(remote, requireNonNull(grpc).nextLoop()), writers);
            writer.open(headers, Deadline.shorter(timeout, Outboxes.CONNECT_TIMEOUT));
            return writer;
        });
    }

    @Override
    public void shutdown() throws InterruptedException {
        GrpcServer running = grpc;
        if (running != null) {
            Deadline deadline = Deadline.after(grace);
            running.stopListening();
            for (StreamWriter writer : writers) {
                writer.awaitEnd(deadline);
                writer.close();
            }
            running.awaitCalls(deadline);
            running.stop();
        }
    }
}
