package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.internal.Packing;
import dev.muster.node.spi.Frame;
import java.util.Arrays;
import org.msgpack.core.MessagePack.Code;

/**
 * A stream's frames, each one MessagePack value: {@code {"Item": value}}, {@code {"SenderError": text}}, {@code
 * {"TransportError": text}}, or the name of a signal. Rust matches the signals by their bytes.
 */
public final class StreamFrames {
    public static final byte[] HEARTBEAT = signal("Heartbeat");
    public static final byte[] FINALIZED = signal("Finalized");
    public static final byte[] DETACHED = signal("Detached");
    public static final byte[] DROPPED = signal("Dropped");

    /** Leaves room in a transport's frame for the headers around it. */
    static final int MAX_ITEM_BYTES = Frame.MAX_BYTES - 1024;

    private static final byte[] ITEM = tag("Item");
    private static final byte[] ERROR = tag("SenderError");
    private static final byte[] BROKEN = tag("TransportError");
    private static final int MAX_TEXT_CHARS = 4096;

    /** What a frame is. */
    public enum Kind {
        ITEM,
        ERROR,
        HEARTBEAT,
        UNKNOWN,
        FINALIZED,
        DETACHED,
        DROPPED;

        public boolean isTerminal() {
            return this == FINALIZED || this == DETACHED || this == DROPPED;
        }
    }

    private StreamFrames() {}

    private static byte[] signal(String name) {
        return Packing.encode(out -> out.packString(name));
    }

    private static byte[] tag(String name) {
        return Packing.encode(out -> out.packMapHeader(1).packString(name));
    }

    public static Kind kind(byte[] frame) {
        if (startsWith(frame, ITEM)) {
            return Kind.ITEM;
        } else if (startsWith(frame, ERROR)) {
            return Kind.ERROR;
        } else if (Arrays.equals(frame, HEARTBEAT)) {
            return Kind.HEARTBEAT;
        } else if (Arrays.equals(frame, FINALIZED)) {
            return Kind.FINALIZED;
        } else if (Arrays.equals(frame, DETACHED)) {
            return Kind.DETACHED;
        }
        return Arrays.equals(frame, DROPPED) || startsWith(frame, BROKEN) ? Kind.DROPPED : Kind.UNKNOWN;
    }

    private static boolean startsWith(byte[] frame, byte[] tag) {
        return frame.length > tag.length && Arrays.equals(frame, 0, tag.length, tag, 0, tag.length);
    }

    /** Bytes that are not {@code packed} are wrapped as binary. By hand, since a packer for each item costs more than the rest. */
    public static byte[] item(byte[] value, boolean packed) {
        if (value.length > MAX_ITEM_BYTES) {
            throw new MalformedException("the item has " + value.length + " bytes; the limit is " + MAX_ITEM_BYTES);
        }
        int lengthBytes = value.length <= 0xff ? 1 : value.length <= 0xffff ? 2 : 4;
        int start = ITEM.length + (packed ? 0 : 1 + lengthBytes);
        byte[] frame = new byte[start + value.length];
        System.arraycopy(ITEM, 0, frame, 0, ITEM.length);
        if (!packed) {
            frame[ITEM.length] = (byte) (Code.BIN8 + lengthBytes / 2);
            for (int i = 0; i < lengthBytes; i++) {
                frame[start - 1 - i] = (byte) (value.length >>> (Byte.SIZE * i));
            }
        }
        System.arraycopy(value, 0, frame, start, value.length);
        return frame;
    }

    /** The reverse of {@link #item}. A string is read as its bytes, so that the text codec takes Rust's. */
    static byte[] value(byte[] frame, boolean packed) {
        if (packed) {
            return Arrays.copyOfRange(frame, ITEM.length, frame.length);
        }
        byte code = frame[ITEM.length];
        int lengthBytes = switch (code) {
            case Code.BIN8, Code.STR8 -> 1;
            case Code.BIN16, Code.STR16 -> 2;
            case Code.BIN32, Code.STR32 -> 4;
            default -> 0;
        };
        if (lengthBytes == 0 && !Code.isFixStr(code)) {
            throw new MalformedException("it is neither binary nor text; a typed Rust item needs Codec.positional");
        }
        int start = ITEM.length + 1 + lengthBytes;
        long length = lengthBytes == 0 ? code & 0x1f : 0;
        for (int i = ITEM.length + 1; i < Math.min(start, frame.length); i++) {
            length = length << Byte.SIZE | Byte.toUnsignedInt(frame[i]);
        }
        if (start + length != frame.length) {
            throw new MalformedException("its length is not its frame's");
        }
        return Arrays.copyOfRange(frame, start, frame.length);
    }

    static byte[] error(String text) {
        return tagged(ERROR, text);
    }

    /** Stands for a producer that was lost, among the frames that it had sent. */
    static byte[] broken(String why) {
        return tagged(BROKEN, why);
    }

    private static byte[] tagged(byte[] tag, String text) {
        return Packing.encode(out -> out.addPayload(tag).packString(shorten(text)));
    }

    private static String shorten(String text) {
        return text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS));
    }

    /** What an error says, or why a producer was dropped. */
    static String text(byte[] frame) {
        if (Arrays.equals(frame, DROPPED)) {
            return "it closed without finishing, or its node shut down";
        }
        try {
            return Packing.decode("an error", frame, in -> {
                in.unpackMapHeader();
                in.skipValue();
                return shorten(in.unpackString());
            });
        } catch (MalformedException e) {
            return Text.describe(e);
        }
    }
}
