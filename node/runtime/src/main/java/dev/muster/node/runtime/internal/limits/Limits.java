package dev.muster.node.runtime.internal.limits;

import java.util.Map;

/** One node's bounds: those that its builder was given, and for the rest the defaults that fit its memory. */
public record Limits(Map<Limit, Long> given, long memoryBytes, int transports) {
    /** Up to this size, messages are bounded well enough by their number. */
    public static final int SMALL_MESSAGE_BYTES = 4096;

    public long get(Limit limit) {
        return given.getOrDefault(limit, defaultOf(limit));
    }

    private long defaultOf(Limit limit) {
        long share = limit.fitting(memoryBytes);
        return switch (limit) {
            case CONNECTIONS -> limit.fitting(memoryBytes / transports);
            case PARTIAL_FRAME_BYTES -> Math.max(share, 2 * get(Limit.FRAME_BYTES));
            default -> share;
        };
    }

    public int getInt(Limit limit) {
        return Math.toIntExact(get(limit));
    }
}
