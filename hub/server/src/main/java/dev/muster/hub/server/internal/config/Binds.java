package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.Tls;

/** The hub's three listeners. */
public record Binds(Bind open, Bind control, Bind node) {
    /** A certificate turns TLS on for HTTP. The node's TLS is asked for apart, as every registered node must speak it too. */
    public static Binds of(Settings settings) {
        Tls tls = Tls.fromFiles(
                settings.file(Setting.TLS_CA_FILE).orElse(null),
                settings.file(Setting.TLS_CERT_FILE).orElse(null),
                settings.file(Setting.TLS_KEY_FILE).orElse(null));
        TlsMode http = tls.keys() == null ? TlsMode.OFF : TlsMode.ON;
        Binds binds = new Binds(
                bind(
                        settings,
                        Setting.PUBLIC_PORT,
                        Setting.PUBLIC_BIND_ADDR,
                        mode(settings, Setting.PUBLIC_TLS, http, tls),
                        tls),
                bind(
                        settings,
                        Setting.CONTROL_PORT,
                        Setting.CONTROL_BIND_ADDR,
                        mode(settings, Setting.CONTROL_TLS, http, tls),
                        tls),
                bind(
                        settings,
                        Setting.NODE_PORT,
                        Setting.NODE_BIND_ADDR,
                        mode(settings, Setting.NODE_TLS, TlsMode.OFF, tls),
                        tls));
        if (binds.node.mode() == TlsMode.OPTIONAL) {
            throw new MalformedException("node_tls is off, on or required");
        }
        return binds;
    }

    private static Bind bind(Settings settings, Setting port, Setting ownAddress, TlsMode mode, Tls tls) {
        Setting address = settings.values().containsKey(ownAddress) ? ownAddress : Setting.BIND_ADDR;
        return new Bind(port, settings.text(address), settings.number(port), mode, tls);
    }

    private static TlsMode mode(Settings settings, Setting key, TlsMode fallback, Tls tls) {
        TlsMode mode = (TlsMode) settings.values().getOrDefault(key, fallback);
        if (mode != TlsMode.OFF && tls.keys() == null) {
            throw new MalformedException(
                    key.key() + " needs a certificate: give --tls-cert (tls_cert_file) and --tls-key (tls_key_file)");
        }
        if (mode.asksForCertificate() && tls.trust() == null) {
            throw new MalformedException(
                    key.key() + " needs the authorities that sign clients' certificates: give --tls-ca (tls_ca_file)");
        }
        return mode;
    }
}
