package dev.muster.node.zmq.internal;

import dev.muster.node.spi.Frame;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.zeromq.ZMQ;

/**
 * A frame is three parts: its type's byte, its header and its payload.
 *
 * <p>ZeroMQ neither says when a message has left nor lets a ROUTER slow one peer down. So a Muster ROUTER greets each peer,
 * and sends receipts, the count of frames so far as a u64, to a DEALER whose identity is longer than Rust's 16 bytes. Both are
 * one part, which no frame is.
 */
final class Multipart {
    static final byte[] GREETING = receipt(0);
    static final byte[] DISCONNECTED = {0};
    static final int MUSTER_IDENTITY_BYTES = 17;

    /** Messages read from one socket before the others have their turn. */
    static final int PER_TURN = 256;

    private static final int MAX_PARTS = 5;

    private Multipart() {}

    static byte[] receipt(long frames) {
        return ByteBuffer.allocate(Long.BYTES).putLong(frames).array();
    }

    /** The parts of the next message, or none. Of one with too many, only the first few are kept. */
    static List<byte[]> receive(ZMQ.Socket socket) {
        List<byte[]> parts = new ArrayList<>(MAX_PARTS);
        for (byte[] part = socket.recv(ZMQ.DONTWAIT);
                part != null;
                part = socket.hasReceiveMore() ? socket.recv(ZMQ.DONTWAIT) : null) {
            if (parts.size() < MAX_PARTS) {
                parts.add(part);
            }
        }
        return parts;
    }

    /** Null if the parts are no frame. */
    static @Nullable Frame frame(List<byte[]> parts) {
        Frame.Type type = parts.size() == 3 && parts.getFirst().length == 1 ? Frame.Type.of(parts.getFirst()[0]) : null;
        return type == null ? null : new Frame(type, parts.get(1), parts.get(2));
    }

    /** Returns false if the socket is full. It takes all of a message's parts or none. */
    static boolean send(ZMQ.Socket socket, Frame frame) {
        return socket.send(new byte[] {(byte) frame.type().code()}, ZMQ.SNDMORE | ZMQ.DONTWAIT)
                && socket.send(frame.header(), ZMQ.SNDMORE | ZMQ.DONTWAIT)
                && socket.send(frame.payload(), ZMQ.DONTWAIT);
    }
}
