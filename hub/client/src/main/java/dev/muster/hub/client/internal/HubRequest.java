package dev.muster.hub.client.internal;

import dev.muster.hub.protocol.internal.Wire;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A request, before it is given a host.
 *
 * @param timeout null for the client's
 */
public record HubRequest(
        boolean control,
        String method,
        String path,
        Map<String, String> headers,
        @Nullable Object body,
        @Nullable Duration timeout) {
    public static HubRequest open(String method, String path) {
        return new HubRequest(false, method, path, Map.of(), null, null);
    }

    public static HubRequest control(String method, String path) {
        return new HubRequest(true, method, path, Map.of(), null, null);
    }

    HubRequest withCredential(@Nullable UUID credential) {
        return credential == null ? this : withSecret(Wire.CREDENTIAL_HEADER, credential);
    }

    HubRequest withSecret(String header, UUID secret) {
        return new HubRequest(control, method, path, Map.of(header, secret.toString()), body, timeout);
    }

    HubRequest withBody(Object tree) {
        return new HubRequest(control, method, path, headers, tree, timeout);
    }

    HubRequest within(Duration timeout) {
        return new HubRequest(control, method, path, headers, body, timeout);
    }

    @Override
    public String toString() {
        return method + " " + path;
    }
}
