package dev.muster.node.runtime.internal.transport;

import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** How frames are laid out on a byte stream. */
public interface FrameFormat {
    /** That of {@link Framing}. */
    FrameFormat STANDARD = new FrameFormat() {
        @Override
        public int maxOverheadBytes() {
            return Framing.PREAMBLE_BYTES;
        }

        @Override
        public void write(ByteBuf out, Frame frame) {
            Framing.write(out, frame);
        }

        @Override
        public Decoder newDecoder(int maxFrameBytes) {
            return new FrameAssembler(maxFrameBytes);
        }
    };

    /** Reads one stream's frames, however it was cut. */
    interface Decoder {
        /** Takes bytes until a frame is whole. Null once it has taken them all. */
        @Nullable
        Frame next(ByteBuf in) throws IOException;

        /** The memory that the unfinished frame takes. */
        long heldBytes();

        boolean isMidFrame();
    }

    /** The most that a frame takes beyond its size. */
    int maxOverheadBytes();

    void write(ByteBuf out, Frame frame);

    Decoder newDecoder(int maxFrameBytes);
}
