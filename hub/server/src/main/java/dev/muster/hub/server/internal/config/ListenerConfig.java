package dev.muster.hub.server.internal.config;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.HubStartException;

/** Where and how one listener listens. */
public record ListenerConfig(Setting<?> portKey, String address, int port, TlsMode mode, Tls tls) {
    public boolean isTls() {
        return mode != TlsMode.OFF;
    }

    /** The failure to bind, with what to do about it. */
    public HubStartException failed(Throwable failure) {
        String where = Hosts.address(address, port);
        String option = "--" + portKey.key().replace('_', '-') + " (" + portKey.key() + ")";
        String cause = Text.describe(failure);
        String advice = cause.contains("in use")
                ? where + " is already in use: stop what listens there, or choose another port with " + option
                : "cannot listen on " + where + " (" + cause + "): check --bind (bind_addr) and " + option;
        return new HubStartException(advice, failure);
    }
}
