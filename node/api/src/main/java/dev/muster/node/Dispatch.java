package dev.muster.node;

import dev.muster.discovery.MalformedException;

/** Where and when a handler runs. Immutable. */
public final class Dispatch {
    private static final int DEFAULT_LANE_CAPACITY = 1024;

    /** How one handler's messages share threads. */
    public enum Mode {
        VIRTUAL_THREAD,
        INLINE,
        ORDERED_BY_SENDER,
        ORDERED_GLOBALLY
    }

    private final Mode mode;
    private final int laneCapacity;
    private final boolean duringDrain;

    private Dispatch(Mode mode, int laneCapacity, boolean duringDrain) {
        this.mode = mode;
        this.laneCapacity = laneCapacity;
        this.duringDrain = duringDrain;
    }

    private static Dispatch of(Mode mode) {
        return new Dispatch(mode, DEFAULT_LANE_CAPACITY, false);
    }

    /** Each message gets a virtual thread, so the handler may block. The default. */
    public static Dispatch virtualThread() {
        return of(Mode.VIRTUAL_THREAD);
    }

    /** On the thread that read the message. The quickest, but the handler must never block. */
    public static Dispatch inline() {
        return of(Mode.INLINE);
    }

    /** One at a time for each sender, in the order sent. */
    public static Dispatch orderedBySender() {
        return of(Mode.ORDERED_BY_SENDER);
    }

    /** One at a time, in the order of arrival. */
    public static Dispatch orderedGlobally() {
        return of(Mode.ORDERED_GLOBALLY);
    }

    /**
     * How many messages an ordered lane holds; 1,024 by default. Beyond that a call is refused as not run, and a
     * fire-and-forget message stops its connection from being read until it has run.
     */
    public Dispatch withLaneCapacity(int messages) {
        if (messages < 1) {
            throw new MalformedException("a lane holds at least one message");
        }
        return new Dispatch(mode, messages, duringDrain);
    }

    /** Lets the handler's messages in while the node drains. For those that serve work already accepted. */
    public Dispatch duringDrain() {
        return new Dispatch(mode, laneCapacity, true);
    }

    public Mode mode() {
        return mode;
    }

    public int laneCapacity() {
        return laneCapacity;
    }

    public boolean runsDuringDrain() {
        return duringDrain;
    }
}
