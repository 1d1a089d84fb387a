package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.Tls;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The hub's three listeners.
 *
 * @param frontends those of the frontends that have a port, by protocol
 */
public record ListenerConfigs(
        ListenerConfig open, ListenerConfig control, ListenerConfig node, Map<String, ListenerConfig> frontends) {
    static final List<Setting<Optional<Integer>>> FRONTEND_PORTS =
            List.of(Setting.XDS_PORT, Setting.DNS_PORT, Setting.CONSUL_PORT, Setting.EUREKA_PORT);

    /** A certificate turns TLS on for HTTP. The node's TLS has its own key, since every registered node must speak it too. */
    public static ListenerConfigs of(Settings settings) {
        Tls tls = Tls.fromFiles(
                settings.get(Setting.TLS_CA_FILE).orElse(null),
                settings.get(Setting.TLS_CERT_FILE).orElse(null),
                settings.get(Setting.TLS_KEY_FILE).orElse(null));
        TlsMode http = tls.keys() == null ? TlsMode.OFF : TlsMode.ON;
        // A frontend must not be a way round the certificate that the hub's own ports require.
        TlsMode strictest = Stream.of(Setting.PUBLIC_TLS, Setting.CONTROL_TLS)
                .flatMap(key -> settings.get(key).stream())
                .filter(TlsMode::asksForCertificate)
                .max(Comparator.comparing(mode -> mode == TlsMode.REQUIRED))
                .orElse(http);
        String address = settings.get(Setting.BIND_ADDR);
        ListenerConfigs listeners = new ListenerConfigs(
                new ListenerConfig(
                        Setting.PUBLIC_PORT,
                        settings.get(Setting.PUBLIC_BIND_ADDR).orElse(address),
                        settings.get(Setting.PUBLIC_PORT),
                        mode(settings, Setting.PUBLIC_TLS, http, tls),
                        tls),
                new ListenerConfig(
                        Setting.CONTROL_PORT,
                        settings.get(Setting.CONTROL_BIND_ADDR).orElse(address),
                        settings.get(Setting.CONTROL_PORT),
                        mode(settings, Setting.CONTROL_TLS, http, tls),
                        tls),
                new ListenerConfig(
                        Setting.NODE_PORT,
                        settings.get(Setting.NODE_BIND_ADDR).orElse(address),
                        settings.get(Setting.NODE_PORT).orElse(0),
                        mode(settings, Setting.NODE_TLS, TlsMode.OFF, tls),
                        tls),
                frontends(settings, mode(settings, Setting.FRONTEND_TLS, strictest, tls), tls));
        if (listeners.node.mode() == TlsMode.OPTIONAL) {
            throw new MalformedException("node_tls is off, on or required");
        }
        return listeners;
    }

    private static Map<String, ListenerConfig> frontends(Settings settings, TlsMode mode, Tls tls) {
        String address = settings.get(Setting.FRONTEND_BIND_ADDR).orElse(settings.get(Setting.BIND_ADDR));
        Map<String, ListenerConfig> listeners = new TreeMap<>();
        for (Setting<Optional<Integer>> key : FRONTEND_PORTS) {
            settings.get(key)
                    .ifPresent(port -> listeners.put(
                            key.key().replace("_port", ""), new ListenerConfig(key, address, port, mode, tls)));
        }
        return listeners;
    }

    static TlsMode mode(Settings settings, Setting<Optional<TlsMode>> key, TlsMode unlessSet, Tls tls) {
        TlsMode mode = settings.get(key).orElse(unlessSet);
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
