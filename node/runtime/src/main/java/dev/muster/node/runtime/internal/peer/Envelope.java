package dev.muster.node.runtime.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.DataHandle;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.spi.Frame;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A request that is ready to send, to whichever peer. */
public final class Envelope {
    final Headers.Mode mode;
    final String name;
    final byte[] payload;
    final Duration timeout;
    final Deadline deadline;
    private final byte[] nameBytes;
    private final byte[] map;
    private @Nullable Future<?> outcome;
    private @Nullable String key;

    public Envelope(
            Headers.Mode mode, String name, byte[] map, byte[] payload, Duration timeout, MonotonicClock clock) {
        this.mode = mode;
        this.name = name;
        this.nameBytes = name.getBytes(UTF_8);
        this.map = map;
        this.payload = payload;
        this.timeout = timeout;
        this.deadline = Deadline.after(timeout, clock);
    }

    /** Call this before the request is sent. The caller abandons the request by completing this future itself, as a cancel does. */
    public void awaitedBy(Future<?> outcome) {
        this.outcome = outcome;
    }

    /** Call this before the request is sent. The key chooses among a service's nodes, and does not go on the wire. */
    public void routeBy(@Nullable String key) {
        this.key = key;
    }

    public @Nullable String key() {
        return key;
    }

    boolean isAbandoned() {
        return outcome != null && outcome.isDone();
    }

    public boolean isWanted() {
        return !deadline.hasPassed() && !isAbandoned();
    }

    long size() {
        return (long) Headers.requestSize(nameBytes, map) + payload.length;
    }

    Frame toFrame(long sender, long number) {
        return new Frame(Frame.Type.MESSAGE, Headers.request(mode, sender, number, nameBytes, map), payload);
    }

    /** A frame that names the payload in place of holding it. */
    Frame toStagedFrame(long sender, long number, DataHandle staged) {
        Map<String, String> headers = map.length == 0 ? new HashMap<>() : HeaderMap.decode(map);
        headers.put(HeaderMap.STAGED, staged.toString());
        headers.put(HeaderMap.STAGED_BUDGET, String.valueOf(deadline.remaining().toMillis() + 1));
        byte[] stagedMap = HeaderMap.encodeOwn(headers);
        return new Frame(
                Frame.Type.MESSAGE, Headers.request(mode, sender, number, nameBytes, stagedMap), Headers.EMPTY);
    }

    public CallException failure(CallException.Outcome outcome, Object target, String why, @Nullable Throwable cause) {
        return failure(outcome, target, why, null, cause);
    }

    CallException failure(
            CallException.Outcome outcome,
            Object target,
            String why,
            @Nullable String code,
            @Nullable Throwable cause) {
        String what = switch (outcome) {
            case NOT_RUN -> " was not run by ";
            case FAILED -> " failed in ";
            case UNKNOWN -> " may or may not have run in ";
        };
        return new CallException(outcome, Text.quote(name) + what + target + ": " + why, code, cause);
    }
}
