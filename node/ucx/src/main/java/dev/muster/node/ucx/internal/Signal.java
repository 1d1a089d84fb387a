package dev.muster.node.ucx.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;

/**
 * The active messages between Muster nodes. UCX has neither connections nor a way to slow one sender, so these make them:
 * each carries a stream of frames, as a socket would, within a window.
 *
 * <pre>
 * header: signal u8 | sender's incarnation | the link's round | dialler's number for the connection | value; each u64 LE
 * </pre>
 */
enum Signal {
    /** The value is the incarnation that is dialled, and the data the dialler's entry. */
    OPEN(1),
    /** The value is the data's offset in the stream. */
    DATA(2),
    /** Nothing more will come. It is answered with {@link #RESET}. */
    CLOSE(3),
    /** To the dialler: the value is how much has been taken. The first one accepts the connection. */
    CREDIT(4),
    /** To the dialler: the data is the header of a request that was refused. */
    REFUSAL(5),
    /** To the dialler: the connection is over. */
    RESET(6),
    /** The link is over. It is answered with {@link #FAREWELL}. */
    LEAVING(7),
    FAREWELL(8);

    /** Apart from the ids of {@link EagerProtocol}. */
    static final int ID = 0x564d;

    static final int HEADER_BYTES = 33;

    /** How far a dialler may be ahead of its credit. */
    static final int WINDOW_BYTES = 512 * 1024;

    final byte code;

    Signal(int code) {
        this.code = (byte) code;
    }

    byte[] header(long sender, long round, long connection, long value) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .order(LITTLE_ENDIAN)
                .put(code)
                .putLong(sender)
                .putLong(round)
                .putLong(connection)
                .putLong(value)
                .array();
    }
}
