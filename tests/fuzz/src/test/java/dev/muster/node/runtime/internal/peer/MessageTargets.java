package dev.muster.node.runtime.internal.peer;

import static dev.muster.tests.fuzz.Target.require;
import static dev.muster.tests.fuzz.Target.requireSame;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.transport.FrameAssembler;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.tests.fuzz.Target;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;

/** Frames on a byte stream, and the messenger's headers. */
public final class MessageTargets {
    private static final Headers.Request REQUEST =
            new Headers.Request(Headers.Mode.UNARY, -2, 3, "add", Map.of("zone", "é"));

    private MessageTargets() {}

    public static List<Target<?>> all() {
        byte[] staged = HeaderMap.encodeOwn(Map.of(HeaderMap.STAGED_REPLY, "12"));
        Frame response = Headers.response(REQUEST, false, staged, ByteBuffer.allocate(0));
        Frame nack = Headers.ack(REQUEST, true, new byte[40]);
        return List.of(
                Target.ofBytes("node/frames", input -> assemble(input, () -> input.length))
                        .refusingWith(UncheckedIOException.class)
                        .obeying(MessageTargets::checkFrames)
                        .fromBytes(write(List.of(response, nack))),
                Target.ofBytes("node/request-header", Headers::readRequest)
                        .writtenBy(MessageTargets::write)
                        .from(REQUEST),
                Target.ofBytes("node/reply-header", MessageTargets::readAsEachType)
                        .obeying((input, replies) -> replies.forEach(MessageTargets::checkReply))
                        .fromBytes(response.header())
                        .fromBytes(nack.header())
                        .fromBytes(write(REQUEST)),
                Target.ofBytes("node/header-map", HeaderMap::decode)
                        .writtenBy(HeaderMap::encodeOwn)
                        .from(REQUEST.map()));
    }

    private static List<Frame> assemble(byte[] input, IntSupplier pieceBytes) {
        FrameAssembler assembler = new FrameAssembler();
        ByteBuf unread = Unpooled.wrappedBuffer(input);
        List<Frame> frames = new ArrayList<>();
        try {
            while (unread.isReadable()) {
                ByteBuf piece = unread.readSlice(Math.min(pieceBytes.getAsInt(), unread.readableBytes()));
                for (Frame frame = assembler.next(piece); frame != null; frame = assembler.next(piece)) {
                    frames.add(frame);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        require(assembler.isMidFrame() == (write(frames).length < input.length), "only a part of a frame is held");
        return frames;
    }

    private static void checkFrames(byte[] input, List<Frame> frames) {
        byte[] written = write(frames);
        requireSame(Arrays.copyOf(input, written.length), written, "the frames are the bytes that came");
        SplittableRandom cuts = new SplittableRandom(Arrays.hashCode(input));
        requireSame(written, write(assemble(input, () -> cuts.nextInt(1, 20))), "cuts change nothing");
    }

    private static byte[] write(List<Frame> frames) {
        ByteBuf out = Unpooled.buffer();
        frames.forEach(frame -> Framing.write(out, frame));
        return ByteBufUtil.getBytes(out);
    }

    private static byte[] write(Headers.Request request) {
        return Headers.request(
                request.mode(),
                request.sender(),
                request.number(),
                request.name().getBytes(UTF_8),
                HeaderMap.encodeOwn(request.map()));
    }

    private static List<Headers.Reply> readAsEachType(byte[] header) {
        List<Headers.Reply> replies = new ArrayList<>();
        for (Frame.Type type : Frame.Type.values()) {
            Frame frame = new Frame(type, header, Headers.EMPTY);
            Headers.stagedReply(frame);
            Optional.ofNullable(Headers.readReply(frame)).ifPresent(replies::add);
        }
        return replies;
    }

    private static void checkReply(Headers.Reply reply) {
        var request = new Headers.Request(Headers.Mode.UNARY, reply.requester(), reply.number(), "", Map.of());
        Frame response = Headers.response(request, reply.failed(), Headers.EMPTY, ByteBuffer.allocate(0));
        requireSame(reply, Headers.readReply(response), "a response reads back");
        requireSame(reply, Headers.readReply(Headers.ack(request, reply.failed(), Headers.EMPTY)), "an ack reads back");
    }
}
