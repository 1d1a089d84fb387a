package dev.muster.hub.client.internal.http;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a client of a namespace away from a hub that has none. Such a hub ignores the parameter, so it would list staging's providers
 * for production's callers. Thread-safe.
 */
final class NamespaceCheck {
    /** No hub is replaced by an older one in less time. */
    private static final Duration VALID_FOR = Duration.ofSeconds(1);

    private final String namespace;
    private final Function<ServerAddress, HubInfoBody> describe;
    private volatile @Nullable Passed passed;

    private record Passed(ServerAddress host, Deadline until) {}

    NamespaceCheck(String namespace, Function<ServerAddress, HubInfoBody> describe) {
        this.namespace = namespace;
        this.describe = describe;
    }

    /** A request that has a credential needs no check, since only the hub that granted it takes it. */
    void before(ServerAddress host, HubRequest request) {
        Passed last = passed;
        if (namespace.equals(Wire.DEFAULT_NAMESPACE)
                || request.headers().containsKey(Wire.CREDENTIAL_HEADER)
                || request.path().equals(Wire.HEARTBEATS)
                || (last != null && last.host.equals(host) && !last.until.hasPassed())) {
            return;
        }
        if (!describe.apply(host).features().contains(Wire.FEATURE_NAMESPACES)) {
            throw new HubException(
                    ErrorCode.BAD_REQUEST,
                    "the hub at " + host + " has no namespaces, and would mix " + namespace
                            + " with all others: upgrade it");
        }
        passed = new Passed(host, Deadline.after(VALID_FOR));
    }
}
