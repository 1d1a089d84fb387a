package dev.muster.node.spi;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a transport carries: a type, a header and a payload. The arrays are shared, and nobody changes them. */
public final class Frame {
    /** The most that a header and a payload may have together. */
    public static final int MAX_BYTES = 16 * 1024 * 1024;

    /** The kinds of frame, with their numbers on the wire. */
    public enum Type {
        MESSAGE(0),
        RESPONSE(1),
        ACK(2),
        EVENT(3),
        /** A message was refused, and did not run. The only frame that goes back on the message's own connection. */
        SHUTTING_DOWN(4);

        private final int code;

        Type(int code) {
            this.code = code;
        }

        public int code() {
            return code;
        }

        /** Null for a number that is no type. */
        public static @Nullable Type of(int code) {
            return switch (code) {
                case 0 -> MESSAGE;
                case 1 -> RESPONSE;
                case 2 -> ACK;
                case 3 -> EVENT;
                case 4 -> SHUTTING_DOWN;
                default -> null;
            };
        }
    }

    private final Type type;
    private final byte[] header;
    private final byte[] payload;
    private final int offset;
    private final int length;

    public Frame(Type type, byte[] header, byte[] payload) {
        this(type, header, payload, 0, payload.length);
    }

    /** A frame whose payload is part of an array. */
    public Frame(Type type, byte[] header, byte[] payload, int offset, int length) {
        this.offset = Objects.checkFromIndexSize(offset, length, payload.length);
        this.length = length;
        this.type = type;
        this.header = header;
        this.payload = payload;
    }

    public Type type() {
        return type;
    }

    public byte[] header() {
        return header;
    }

    /** A copy, if the payload is only part of its array. */
    public byte[] payload() {
        return length == payload.length ? payload : Arrays.copyOfRange(payload, offset, offset + length);
    }

    /** The payload with no copy, in a new buffer over its array. */
    public ByteBuffer payloadBuffer() {
        return ByteBuffer.wrap(payload, offset, length);
    }

    /** The bytes of the header and the payload. */
    public long size() {
        return (long) header.length + length;
    }
}
