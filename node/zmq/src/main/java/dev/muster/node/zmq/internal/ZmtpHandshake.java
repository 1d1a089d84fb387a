package dev.muster.node.zmq.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Sends a greeting and the command READY, reads the peer's, and leaves the pipeline.
 *
 * <pre>
 * greeting: 0xff | 8 of padding | 0x7f | major u8 | minor u8 | mechanism, in 20 | 32 of padding
 * READY:    a part that is a command: 5 | "READY" | (name length u8 | name | value length u32 | value)...
 * </pre>
 */
final class ZmtpHandshake extends ByteToMessageDecoder {
    static final String DEALER = "DEALER";
    static final String ROUTER = "ROUTER";

    private static final int GREETING_BYTES = 64;
    private static final int MAJOR_AT = 10;
    private static final int MECHANISM_AT = 12;
    private static final int MAX_READY_BYTES = 1024;
    private static final String MECHANISM = "NULL";
    private static final String READY = "READY";
    private static final String SOCKET_TYPE = "Socket-Type";
    private static final Set<String> PEER_TYPES = Set.of(DEALER, ROUTER);
    private static final int RUST_IDENTITY_BYTES = 16;

    final Promise<Boolean> done = ImmediateEventExecutor.INSTANCE.newPromise();

    private final String socketType;

    ZmtpHandshake(String socketType) {
        this.socketType = socketType;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        ByteBuf greeting = Unpooled.buffer().writeByte(0xff).writeZero(8).writeByte(0x7f);
        greeting.writeByte(3).writeByte(0).writeBytes(ascii(MECHANISM));
        greeting.writeZero(GREETING_BYTES - greeting.writerIndex());

        ByteBuf ready = Unpooled.buffer().writeByte(READY.length()).writeBytes(ascii(READY));
        ready.writeByte(SOCKET_TYPE.length()).writeBytes(ascii(SOCKET_TYPE));
        ready.writeInt(socketType.length()).writeBytes(ascii(socketType));
        var unused = context.writeAndFlush(ZmtpFormat.beginPart(greeting, ZmtpFormat.COMMAND, ready.readableBytes())
                .writeBytes(ready));
        context.fireChannelActive();
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws IOException {
        ByteBuf peers = in.slice();
        try {
            Map<String, String> properties = !done.isDone() && readGreeting(peers) ? readReady(peers) : null;
            if (properties != null) {
                expect(
                        PEER_TYPES.contains(properties.getOrDefault(SOCKET_TYPE, "")),
                        "its ZeroMQ socket is no DEALER or ROUTER");
                if (socketType.equals(ROUTER)
                        && properties.getOrDefault("Identity", "").length() == RUST_IDENTITY_BYTES) {
                    context.pipeline().addFirst(new UnreadRefusals());
                }
                in.skipBytes(peers.readerIndex());
                done.trySuccess(true);
                context.pipeline().remove(this);
            }
        } catch (IOException refused) {
            in.skipBytes(in.readableBytes());
            done.tryFailure(refused);
            throw refused;
        }
    }

    /** False if more must come first. */
    private static boolean readGreeting(ByteBuf in) throws IOException {
        expect(in.getUnsignedByte(0) == 0xff, "what it sent is not ZeroMQ");
        expect(!in.isReadable(MAJOR_AT + 1) || in.getByte(MAJOR_AT) >= 3, "its ZeroMQ is older than 4.0");
        if (!in.isReadable(GREETING_BYTES)) {
            return false;
        }
        expect(
                in.toString(MECHANISM_AT, MECHANISM.length() + 1, US_ASCII).equals(MECHANISM + "\0"),
                "its ZeroMQ socket wants authentication");
        in.skipBytes(GREETING_BYTES);
        return true;
    }

    /** The peer's properties, or null if more must come first. */
    private static @Nullable Map<String, String> readReady(ByteBuf in) throws IOException {
        int flags = in.isReadable() ? in.readUnsignedByte() : 0;
        if (!in.isReadable(ZmtpFormat.lengthBytes(flags))) {
            return null;
        }
        long length = (flags & ZmtpFormat.LONG) == 0 ? in.readUnsignedByte() : in.readLong();
        expect((flags & ZmtpFormat.COMMAND) != 0 && length >= 0 && length <= MAX_READY_BYTES, "it sent no READY");
        if (!in.isReadable((int) length)) {
            return null;
        }
        ByteBuf command = in.readSlice((int) length);
        expect(readText(command, Byte.BYTES).equals(READY), "its ZeroMQ socket refuses this one");
        Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        while (command.isReadable()) {
            properties.put(readText(command, Byte.BYTES), readText(command, Integer.BYTES));
        }
        return properties;
    }

    private static String readText(ByteBuf command, int lengthBytes) throws IOException {
        expect(command.isReadable(lengthBytes), "its READY is cut short");
        long length = lengthBytes == Byte.BYTES ? command.readUnsignedByte() : command.readUnsignedInt();
        expect(length <= command.readableBytes(), "its READY is cut short");
        return command.readCharSequence((int) length, ISO_8859_1).toString();
    }

    private static void expect(boolean holds, String otherwise) throws IOException {
        if (!holds) {
            throw new IOException(otherwise);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        done.tryFailure(new IOException("no ZeroMQ socket answers there"));
        super.channelInactive(context);
    }
}
