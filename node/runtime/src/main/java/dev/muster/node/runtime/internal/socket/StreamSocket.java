package dev.muster.node.runtime.internal.socket;

import dev.muster.node.runtime.internal.transport.FrameAssembler;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.StreamTransport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Either end of one stream's connection. */
final class StreamSocket implements StreamTransport.Reader, StreamTransport.Writer {
    private static final Logger LOG = LoggerFactory.getLogger(StreamSocket.class);
    private static final int NAME_BYTES = 16;
    private static final int READ_BYTES = 32 * 1024;
    private static final byte[] NO_HEADER = {};

    /** Closing this ends any TLS above it with no wait. */
    private final Socket plain;

    private final Socket socket;
    private final ByteBuf unread = Unpooled.buffer(0);
    private final FrameAssembler assembler = new FrameAssembler();

    StreamSocket(Socket plain, Socket secured) {
        this.plain = plain;
        this.socket = secured;
    }

    void writeName(long anchor, long session) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(NAME_BYTES)
                        .putLong(anchor)
                        .putLong(session)
                        .array());
    }

    ByteBuffer readName() throws IOException {
        byte[] name = socket.getInputStream().readNBytes(NAME_BYTES);
        if (name.length < NAME_BYTES) {
            throw new EOFException();
        }
        return ByteBuffer.wrap(name);
    }

    @Override
    public List<byte[]> read() throws IOException {
        List<byte[]> frames = new ArrayList<>();
        while (frames.isEmpty() && unread.clear().writeBytes(socket.getInputStream(), READ_BYTES) >= 0) {
            for (Frame frame = assembler.next(unread); frame != null; frame = assembler.next(unread)) {
                frames.add(frame.payload());
            }
        }
        return frames;
    }

    @Override
    public void write(List<byte[]> frames) throws IOException {
        ByteBuf bytes = Unpooled.buffer(frames.stream()
                .mapToInt(frame -> Framing.PREAMBLE_BYTES + frame.length)
                .sum());
        frames.forEach(frame -> Framing.write(bytes, new Frame(Frame.Type.MESSAGE, NO_HEADER, frame)));
        bytes.readBytes(socket.getOutputStream(), bytes.readableBytes());
    }

    /** Reads what TLS has sent back, since a close with bytes unread would discard those yet to leave. */
    @Override
    public void finish() throws IOException {
        socket.shutdownOutput();
        socket.getInputStream().read();
    }

    @Override
    public void close() {
        closeQuietly(plain);
    }

    static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("Could not close a socket", e);
        }
    }
}
