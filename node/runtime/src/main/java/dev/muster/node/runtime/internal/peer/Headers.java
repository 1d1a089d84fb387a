package dev.muster.node.runtime.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.spi.Frame;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The messenger's headers. Integers are little-endian. An id is the requester's worker id and then 8 bytes of its own
 * choosing, which a reply echoes.
 *
 * <pre>
 * request   version=1 u8 | mode u8 | id 16 | name length u16 | name | map length u16 | map
 * response  id 16 | failed u8 | map length u16 | map
 * ack       0=ack, 2=nack u8 | id 16
 * </pre>
 */
public final class Headers {
    public static final byte[] EMPTY = {};

    /** Starts a nack for a request whose handler was not started. */
    public static final String NOT_STARTED = "its handler was not started: ";

    private static final byte VERSION = 1;
    private static final int ID_BYTES = 16;
    private static final int RESPONSE_BYTES = ID_BYTES + 3;
    private static final byte ACK = 0;
    private static final byte NACK = 2;

    /** What a request wants back. */
    public enum Mode {
        FIRE,
        ACKNOWLEDGED,
        UNARY;

        byte code() {
            return switch (this) {
                case FIRE -> 0;
                case ACKNOWLEDGED -> 1;
                case UNARY -> 2;
            };
        }

        static Mode of(int code) {
            return switch (code) {
                case 0 -> FIRE;
                case 1 -> ACKNOWLEDGED;
                case 2 -> UNARY;
                default -> throw new MalformedException("unknown mode " + code);
            };
        }
    }

    public record Request(Mode mode, long sender, long number, String name, Map<String, String> map) {}

    /** The header of any frame that ends a call. */
    record Reply(long requester, long number, boolean failed) {}

    private Headers() {}

    private static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static int requestSize(byte[] name, byte[] map) {
        return 2 + ID_BYTES + 2 + name.length + 2 + map.length;
    }

    public static byte[] request(Mode mode, long sender, long number, byte[] name, byte[] map) {
        return wrap(new byte[requestSize(name, map)])
                .put(VERSION)
                .put(mode.code())
                .putLong(sender)
                .putLong(number)
                .putShort((short) name.length)
                .put(name)
                .putShort((short) map.length)
                .put(map)
                .array();
    }

    public static Request readRequest(byte[] header) {
        try {
            ByteBuffer in = wrap(header);
            if (in.get() != VERSION) {
                throw new MalformedException("unknown header version " + header[0]);
            }
            Mode mode = Mode.of(in.get());
            long sender = in.getLong();
            long number = in.getLong();
            String name = new String(readSized(in), UTF_8);
            byte[] map = readSized(in);
            return new Request(mode, sender, number, name, map.length == 0 ? Map.of() : HeaderMap.decode(map));
        } catch (BufferUnderflowException e) {
            throw new MalformedException("the header ends early", e);
        }
    }

    private static byte[] readSized(ByteBuffer in) {
        int length = Short.toUnsignedInt(in.getShort());
        if (length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = length == 0 ? EMPTY : new byte[length];
        in.get(bytes);
        return bytes;
    }

    public static Frame response(Request to, boolean failed, byte[] map, ByteBuffer payload) {
        byte[] header = wrap(new byte[RESPONSE_BYTES + map.length])
                .putLong(to.sender())
                .putLong(to.number())
                .put((byte) (failed ? 1 : 0))
                .putShort((short) map.length)
                .put(map)
                .array();
        return new Frame(
                Frame.Type.RESPONSE,
                header,
                payload.array(),
                payload.arrayOffset() + payload.position(),
                payload.remaining());
    }

    /** The handle of a response's body, if that was staged. */
    static @Nullable String stagedReply(Frame frame) {
        byte[] header = frame.header();
        if (frame.type() != Frame.Type.RESPONSE || header.length <= RESPONSE_BYTES || frame.size() > header.length) {
            return null;
        }
        try {
            return HeaderMap.decode(Arrays.copyOfRange(header, RESPONSE_BYTES, header.length))
                    .get(HeaderMap.STAGED_REPLY);
        } catch (MalformedException notOurs) {
            return null;
        }
    }

    public static Frame ack(Request to, boolean failed, byte[] payload) {
        byte[] header = new byte[1 + ID_BYTES];
        wrap(header).put(failed ? NACK : ACK).putLong(to.sender()).putLong(to.number());
        return new Frame(Frame.Type.ACK, header, payload);
    }

    /** Null if the frame ends no call. */
    static @Nullable Reply readReply(Frame frame) {
        byte[] header = frame.header();
        if (header.length <= ID_BYTES) {
            return null;
        }
        ByteBuffer in = wrap(header);
        return switch (frame.type()) {
            case RESPONSE -> new Reply(in.getLong(0), in.getLong(8), header[ID_BYTES] != 0);
            case ACK ->
                header[0] == ACK || header[0] == NACK
                        ? new Reply(in.getLong(1), in.getLong(9), header[0] == NACK)
                        : null;
            case SHUTTING_DOWN ->
                header[0] == VERSION && header.length >= 2 + ID_BYTES
                        ? new Reply(in.getLong(2), in.getLong(10), true)
                        : null;
            case MESSAGE, EVENT -> null;
        };
    }

    /** The nack for a name with no handler, to the letter as Rust has it. */
    public static String notFound(String name) {
        return "Handler '" + name + "' not found";
    }
}
