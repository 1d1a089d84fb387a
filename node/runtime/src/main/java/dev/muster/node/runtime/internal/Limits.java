package dev.muster.node.runtime.internal;

/** A node's bounds, as its builder documents them. */
public record Limits(int inFlight, long inFlightBytes, long queuedBytes, int stagedBytes) {}
