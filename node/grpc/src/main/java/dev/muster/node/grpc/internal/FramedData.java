package dev.muster.node.grpc.internal;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one message of the one method: {@code bytes preamble = 1, header = 2, payload = 3}. A stream's frame is a payload alone. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record FramedData(byte[] preamble, byte[] header, ByteBuffer payload) {
    static final int MAX_BYTES = Frame.MAX_BYTES + 64;
    static final MethodDescriptor<FramedData, FramedData> METHOD = MethodDescriptor.newBuilder(
                    new Protobuf(), new Protobuf())
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName("velo.streaming.v1.VeloStreaming/Stream")
            .build();

    private static final byte[] NONE = {};

    static FramedData of(Frame frame) {
        return new FramedData(Framing.preamble(frame), frame.header(), frame.payloadBuffer());
    }

    static FramedData of(byte[] streamFrame) {
        return new FramedData(NONE, NONE, ByteBuffer.wrap(streamFrame));
    }

    /** For one that was read. Null if it is no frame. */
    @Nullable
    Frame toFrame() {
        Frame.Type type = Framing.type(preamble);
        return type == null ? null : new Frame(type, header, bytes());
    }

    /** The payload of one that was read. */
    @SuppressWarnings("ByteBufferBackingArray") // It wraps a whole array.
    byte[] bytes() {
        return payload.array();
    }

    private static final class Sized extends ByteArrayInputStream implements KnownLength, Drainable {
        Sized(byte[] bytes) {
            super(bytes);
        }

        @Override
        public synchronized int drainTo(OutputStream target) throws IOException {
            int length = available();
            target.write(buf, pos, length);
            pos = count;
            return length;
        }
    }

    private static final class Protobuf implements MethodDescriptor.Marshaller<FramedData> {
        private static final int BYTES = WireFormat.WIRETYPE_LENGTH_DELIMITED;

        @Override
        public InputStream stream(FramedData data) {
            List<ByteString> fields = List.of(
                    UnsafeByteOperations.unsafeWrap(data.preamble()),
                    UnsafeByteOperations.unsafeWrap(data.header()),
                    UnsafeByteOperations.unsafeWrap(data.payload()));
            int size = 0;
            for (ByteString field : fields) {
                size += field.isEmpty() ? 0 : CodedOutputStream.computeBytesSize(1, field);
            }
            byte[] bytes = new byte[size];
            CodedOutputStream out = CodedOutputStream.newInstance(bytes);
            try {
                for (int i = 0; i < fields.size(); i++) {
                    if (!fields.get(i).isEmpty()) {
                        out.writeBytes(i + 1, fields.get(i));
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return new Sized(bytes);
        }

        @Override
        public FramedData parse(InputStream stream) {
            byte[][] fields = {NONE, NONE, NONE};
            try {
                CodedInputStream in = CodedInputStream.newInstance(
                        stream instanceof KnownLength ? stream.readNBytes(stream.available()) : stream.readAllBytes());
                for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                    int number = WireFormat.getTagFieldNumber(tag);
                    if (number <= fields.length && WireFormat.getTagWireType(tag) == BYTES) {
                        fields[number - 1] = in.readByteArray();
                    } else {
                        in.skipField(tag);
                    }
                }
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT
                        .withDescription("not a FramedData")
                        .withCause(e)
                        .asRuntimeException();
            }
            return new FramedData(fields[0], fields[1], ByteBuffer.wrap(fields[2]));
        }
    }
}
