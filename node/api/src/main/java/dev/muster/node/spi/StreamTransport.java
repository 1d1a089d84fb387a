package dev.muster.node.spi;

import java.io.IOException;
import java.util.List;

/**
 * Gives each stream a connection of its own. It only moves a stream's frames, with calls that block; the node bounds the
 * queues and watches the heartbeats. One transport serves one node, and is thread-safe.
 */
public interface StreamTransport {
    /** The key of this transport's entry in a worker address, such as {@code tcp-stream}. */
    String key();

    /** Starts listening, and returns the entry by which producers reach this transport. */
    byte[] start(Acceptor acceptor) throws IOException;

    /** Dials a reader's node, and names the stream. */
    Writer connect(byte[] entry, long anchor, long session) throws IOException;

    /** Stops listening, and returns when the address is free. Called once, even if the start failed. */
    void shutdown() throws InterruptedException;

    /** Takes the connections that producers make. */
    @FunctionalInterface
    interface Acceptor {
        /** Blocks until the stream has ended, so each needs a thread of its own. Closes the reader. */
        void accept(long anchor, long session, Reader frames);
    }

    /** The reading end of a connection. */
    interface Reader {
        /** Waits for a frame, and returns it with some that have come after it. Empty at the end of the input. */
        List<byte[]> read() throws IOException;

        /** Ends the connection now, from any thread. Does not block. */
        void close();
    }

    /** The producing end of a connection. */
    interface Writer {
        /** Returns once the frames have left the process. */
        void write(List<byte[]> frames) throws IOException;

        /** Ends the output in good order, within a bounded time. */
        void finish() throws IOException;

        /** Ends the connection now, from any thread. Does not block. */
        void close();
    }
}
