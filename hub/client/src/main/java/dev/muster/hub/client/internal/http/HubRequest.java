package dev.muster.hub.client.internal.http;

import dev.muster.hub.protocol.internal.Wire;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A request, before it is given a host.
 *
 * @param control whether it is for the control listener, and not the public one
 * @param timeout null for the client's
 * @param repeatable whether it does no harm if it arrives twice
 * @param lane null for a request that waits for no turn, as any that the hub may hold for long
 */
public record HubRequest(
        boolean control,
        String method,
        String path,
        Map<String, String> headers,
        @Nullable Object body,
        @Nullable Duration timeout,
        boolean repeatable,
        SharedLimiter.@Nullable Lane lane) {
    public static HubRequest toPublic(String method, String path) {
        return new HubRequest(false, method, path, Map.of(), null, null, true, null);
    }

    public static HubRequest toControl(String method, String path) {
        return new HubRequest(true, method, path, Map.of(), null, null, true, null);
    }

    public HubRequest withCredential(@Nullable UUID credential) {
        return credential == null ? this : withSecret(Wire.CREDENTIAL_HEADER, credential);
    }

    public HubRequest withSecret(String header, UUID secret) {
        return new HubRequest(
                control, method, path, Map.of(header, secret.toString()), body, timeout, repeatable, lane);
    }

    public HubRequest withBody(Object tree) {
        return new HubRequest(control, method, path, headers, tree, timeout, repeatable, lane);
    }

    public HubRequest within(Duration timeout) {
        return new HubRequest(control, method, path, headers, body, timeout, repeatable, lane);
    }

    public HubRequest once() {
        return new HubRequest(control, method, path, headers, body, timeout, false, lane);
    }

    public HubRequest in(SharedLimiter.Lane lane) {
        return new HubRequest(control, method, path, headers, body, timeout, repeatable, lane);
    }

    @Override
    public String toString() {
        return method + " " + path;
    }
}
