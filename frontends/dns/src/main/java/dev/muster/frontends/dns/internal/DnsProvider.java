package dev.muster.frontends.dns.internal;

import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.TlsCaller;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** Starts the DNS frontend. */
public final class DnsProvider implements Frontend.Provider {
    static final String PROTOCOL = "dns";

    @Override
    public String protocol() {
        return PROTOCOL;
    }

    @Override
    public boolean takesRegistrations() {
        return false;
    }

    @Override
    public Duration cache(Settings settings) {
        return settings.get(Setting.DNS_CACHE);
    }

    @Override
    public Frontend start(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        Optional<Set<String>> shown = hub.settings().get(Setting.DNS_NAMESPACES);
        boolean readsAreOpen = listener.mode() != TlsMode.REQUIRED
                && hub.access().admits(Access.Need.READER, null, TlsCaller.of(null), Access.EVERY_NAMESPACE);
        if (shown.isEmpty() && !readsAreOpen) {
            throw new HubStartException(
                    "this hub protects its reads, and DNS has no authentication: name the namespaces that anyone may look up with --dns-namespaces (dns_namespaces)",
                    null);
        }
        return new DnsServer(
                hub,
                listener,
                new Responder(
                        hub,
                        namespace -> shown.map(all -> all.contains(namespace)).orElse(true)));
    }
}
