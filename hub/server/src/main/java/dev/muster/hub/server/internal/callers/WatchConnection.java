package dev.muster.hub.server.internal.callers;

/** A protocol's connection to a watcher. Each method only queues its work, and the work is done in the order of the calls. */
public interface WatchConnection {
    /** The watcher now counts in withdrawals, so it may be sent a list. */
    void accepted();

    void close();
}
