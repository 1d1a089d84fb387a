package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An owner's answer to an {@link RdmaOffer} that it takes up.
 *
 * @param timeout how long the lease lasts unless it is renewed; zero for ever
 * @param confirms whether the owner can be asked if the lease still holds, which Rust cannot
 */
record RdmaGrant(long lease, RdmaDescriptor descriptor, Duration timeout, boolean confirms) implements Pull.Lease {
    static final String TAG = "Rdma";

    static RdmaGrant read(long lease, JsonValue json) {
        List<Long> numbers = json.get("descriptor").list(number -> number.longValue(0, 255));
        byte[] bytes = new byte[numbers.size()];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = numbers.get(i).byteValue();
        }
        return new RdmaGrant(
                lease,
                RdmaDescriptor.decode(bytes),
                json.get("lease_timeout_ms")
                        .optional(millis -> Duration.ofMillis(millis.longValue(0, Long.MAX_VALUE)))
                        .orElse(Staging.LEASE_TIMEOUT),
                json.get("confirms").optional(JsonValue::bool).orElse(false));
    }

    @Override
    public long length() {
        return descriptor.length();
    }

    Object tree() {
        byte[] bytes = descriptor.encode();
        List<Integer> numbers =
                IntStream.range(0, bytes.length).mapToObj(i -> bytes[i] & 0xff).toList();
        return Json.object(
                TAG,
                Json.object(
                        "lease_id", lease,
                        "descriptor", numbers,
                        "lease_timeout_ms", timeout.toMillis(),
                        "confirms", confirms));
    }
}
