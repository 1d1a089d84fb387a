package dev.muster.node.ucx.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.muster.discovery.MalformedException;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes each {@link Signal} to its connection. */
final class SignalRouter {
    private static final Logger LOG = LoggerFactory.getLogger(SignalRouter.class);
    private static final List<Signal> SIGNALS = List.of(Signal.values());
    private static final int MAX_CONNECTIONS_PER_PEER = 256;

    private final Worker worker;
    private final ProgressThread progress;
    private final Links links;
    private final Transport.Receiver receiver;

    SignalRouter(Worker worker, ProgressThread progress, Links links, Transport.Receiver receiver) {
        this.worker = worker;
        this.progress = progress;
        this.links = links;
        this.receiver = receiver;
    }

    void listen() {
        worker.listen(Signal.ID, (header, data, endpoint) -> heard(header.order(LITTLE_ENDIAN), data));
    }

    private void heard(ByteBuffer header, ByteBuffer data) {
        if (header.remaining() != Signal.HEADER_BYTES || data.remaining() > Signal.WINDOW_BYTES) {
            return;
        }
        byte code = header.get();
        long sender = header.getLong();
        long round = header.getLong();
        long connection = header.getLong();
        long value = header.getLong();
        for (Signal signal : SIGNALS) {
            if (signal.code == code) {
                ByteBuf copy =
                        ByteBufAllocator.DEFAULT.heapBuffer(data.remaining()).writeBytes(data);
                progress.defer(() -> {
                    try {
                        Link link = linkOfRound(signal, sender, round, copy);
                        if (link != null) {
                            route(signal, link, connection, value, copy);
                        }
                    } catch (IOException | MalformedException e) {
                        LOG.debug("Could not take a UCX connection", e);
                    } finally {
                        copy.release();
                    }
                });
            }
        }
    }

    /** Null if the signal is of a link that has ended. Whichever side is a round behind catches up. */
    private @Nullable Link linkOfRound(Signal signal, long sender, long round, ByteBuf data) throws IOException {
        Link link = signal == Signal.OPEN
                ? links.to(UcxEntry.decode(ByteBufUtil.getBytes(data)), round)
                : links.find(sender);
        if (link != null && round > link.round) {
            links.replace(link, round, new IOException("it lost the connection"));
            return links.find(sender);
        }
        if (link != null && round < link.round) {
            link.send(Signal.RESET, 0, 0);
            return null;
        }
        return link;
    }

    private void route(Signal signal, Link link, long connection, long value, ByteBuf data) {
        switch (signal) {
            case OPEN -> open(link, connection, value);
            case DATA, CLOSE -> {
                AcceptedConnection accepted = link.accepted.get(connection);
                if (accepted == null) {
                    link.send(Signal.RESET, connection, 0);
                } else if (signal == Signal.DATA) {
                    accepted.take(value, data);
                } else {
                    accepted.reset();
                }
            }
            case CREDIT, REFUSAL, RESET -> {
                if (link.dialled.get(connection) instanceof WindowedConnection windowed) {
                    windowed.heard(signal, value, data);
                }
            }
            case LEAVING, FAREWELL -> {
                if (signal == Signal.LEAVING) {
                    link.send(Signal.FAREWELL, 0, 0);
                }
                link.end(new IOException("it closed the connection"));
            }
        }
    }

    /** A new worker may have the port of one that has gone, so the dialler says which it means. */
    private void open(Link link, long connection, long meant) {
        if (meant != worker.self.incarnation()
                || link.accepted.size() >= MAX_CONNECTIONS_PER_PEER
                || link.accepted.containsKey(connection)) {
            link.send(Signal.RESET, connection, 0);
        } else {
            link.accepted.put(connection, new AcceptedConnection(progress, link, connection, receiver));
            link.send(Signal.CREDIT, connection, 0);
        }
    }
}
