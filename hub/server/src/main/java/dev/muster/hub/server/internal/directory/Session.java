package dev.muster.hub.server.internal.directory;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A caller that watches many services and acknowledges withdrawals. It outlives a stream. {@link Sessions} guards it. */
final class Session {
    final Set<String> follows = new HashSet<>();
    final Map<Long, PendingWithdrawal> asked = new HashMap<>();
    String caller = "";
    long lastSeq = -1;

    @Nullable
    SessionStream stream;
}
