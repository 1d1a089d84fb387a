package dev.muster.hub.server.internal.limits;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * Whom a share of a limit is counted against.
 *
 * @param principal stands for the token or the certificate's identity that the hub accepted; null if there is none
 * @param address the source address; null for all addresses of the principal together
 */
public record Client(@Nullable Object principal, @Nullable InetAddress address) {
    /** Holds what no request brought, such as the records that a hub found in its store. */
    public static final Client HUB = new Client(null, null);

    Client atAnyAddress() {
        return new Client(principal, null);
    }
}
