package dev.muster.node.runtime.internal.stream;

/** A reader's end of a data path. Thread-safe, and never blocks. It delivers to an {@link Attachment}. */
public interface ReceivePath {
    /** The reader is done with this many frames, which makes room for more. */
    void taken(int frames, long bytes);

    /** Whether the producer has been left no room, even for a heartbeat. */
    boolean isHeldBack();

    /** Whether the connection has ended with the stream unfinished. */
    boolean isSevered();

    /** Passes on the reader's request to stop, if the path can. */
    void stop();

    /** Gives up the path. Unless the stream has ended, the producer is told. */
    void close();
}
