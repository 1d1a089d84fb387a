package dev.muster.integrations.spring.internal;

import dev.muster.discovery.internal.net.Hosts;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;

/** Spells a host so that Spring can put it in a {@link URI}, and Java's HTTP clients can call it. */
final class UriHosts {
    private UriHosts() {}

    /** Whether a URI cannot hold the name, as when it has an underscore. */
    static boolean needsLookup(String host) {
        return !host.contains(":") && URI.create("//" + host).getHost() == null;
    }

    /** Blocks if the host {@link #needsLookup}. Its own result is given back unchanged. */
    static String of(String host, boolean tls) throws UnknownHostException {
        if (host.contains(":")) {
            return host.startsWith("[") ? host : "[" + host + "]";
        }
        if (!needsLookup(host)) {
            // TLS has no server name with a trailing dot.
            return tls ? Hosts.withoutDot(host) : host;
        }
        if (tls) {
            // With the address in its place, the certificate would not be checked against the name.
            throw new UnknownHostException("Java's HTTP clients cannot call " + host
                    + " over TLS: have it advertise an IP address, or a name of letters, digits and hyphens");
        }
        return of(InetAddress.getByName(host).getHostAddress(), false);
    }
}
