package dev.muster.hub.server.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.Bundle;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.AccessRule;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.SettingsCheck;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.hub.server.internal.extension.ExtensionGraph;
import dev.muster.hub.server.internal.frontend.Frontends;
import dev.muster.hub.server.internal.node.NodeTransports;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.spi.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that a hub is started from, unchecked.
 *
 * @param store null for the one that the settings name
 * @param token null for the one in the settings' file, if any
 */
public record HubOptions(
        Settings settings,
        List<Bundle> bundles,
        List<Extension<?, ?>> extensions,
        List<Supplier<Transport>> nodeTransports,
        @Nullable HubStore store,
        @Nullable String token,
        List<AccessRule> access,
        MonotonicClock clock) {
    /** Finds every mistake that can be found with no store and no port, so that a standby fails now and not when needed. */
    CheckedOptions check() {
        SettingsCheck.check(settings);
        ListenerConfigs listeners = ListenerConfigs.of(settings);
        List<AccessRule> rules = new ArrayList<>(settings.access());
        rules.addAll(access);
        List<String> everyService = List.of("*");
        Optional.ofNullable(token)
                .map(main -> AccessRule.ofToken(main, everyService))
                .or(() -> settings.get(Setting.TOKEN_FILE).map(file -> AccessRule.ofTokenFile(file, everyService)))
                // With access rules, the hub's token is likely in every provider's hands.
                .map(main -> main.with(main.namespaces(), rules.isEmpty()))
                .ifPresent(rules::add);
        checkGuarded(listeners, rules);
        Access granted = new Access(rules, protectsReads(rules));
        checkFrontends(listeners, rules);
        checkSomebodyMayRegister(listeners.control(), rules);
        NodeTransports transports = new NodeTransports(settings, listeners, nodeTransports);
        List<Extension<?, ?>> started = ExtensionGraph.startOrder(bundles, extensions, settings.bundles());
        if (settings.isSet(Setting.CLUSTER) && !started.isEmpty()) {
            throw new MalformedException("an extension keeps its state in one process, so a cluster cannot run "
                    + started.stream().map(Extension::name).toList()
                    + ": run one hub on disk, or hubs on etcd with --standby");
        }
        Tls checkTls = Tls.fromFiles(settings.get(Setting.CHECK_CA_FILE).orElse(null), null, null);
        return new CheckedOptions(
                settings,
                listeners,
                DiskOptions.of(settings, listeners),
                transports,
                granted,
                checkTls,
                started,
                clock);
    }

    /** A token that is confined to a namespace would otherwise read the others by being left out. */
    private boolean protectsReads(List<AccessRule> rules) {
        return settings.isSet(Setting.PROTECT_READS)
                ? settings.get(Setting.PROTECT_READS)
                : rules.stream().anyMatch(AccessRule::isConfined);
    }

    private void checkGuarded(ListenerConfigs listeners, List<AccessRule> rules) {
        ListenerConfig control = listeners.control();
        checkRegistrantsAreKnown(control, rules);
        if (rules.isEmpty() && settings.get(Setting.PROTECT_READS)) {
            throw new MalformedException("protect_reads needs a token_file or an access rule, or nobody could read");
        }
        if (rules.stream().anyMatch(rule -> rule.identity() != null)
                && !control.mode().asksForCertificate()
                && !listeners.open().mode().asksForCertificate()
                && listeners.frontends().values().stream()
                        .noneMatch(frontend -> frontend.mode().asksForCertificate())) {
            throw new MalformedException(
                    "an access rule names an identity, but no listener asks for a certificate: set control_tls to optional or required");
        }
    }

    private void checkRegistrantsAreKnown(ListenerConfig listener, List<AccessRule> rules) {
        if (rules.isEmpty()
                && listener.mode() != TlsMode.REQUIRED
                && !Hosts.isLoopback(listener.address())
                && !settings.get(Setting.INSECURE)) {
            throw new MalformedException(
                    "binding " + listener.address() + " would let anyone who can reach it register: give a token with"
                            + " --token-file (token_file), or accept that with --insecure (insecure)");
        }
    }

    private void checkFrontends(ListenerConfigs listeners, List<AccessRule> rules) {
        listeners.frontends().forEach((protocol, listener) -> {
            if (Frontends.provider(protocol).takesRegistrations()) {
                checkRegistrantsAreKnown(listener, rules);
            }
        });
        if (settings.get(Setting.DNS_PORT).isPresent()
                && !settings.isSet(Setting.DNS_NAMESPACES)
                && (protectsReads(rules)
                        || settings.get(Setting.FRONTEND_TLS).equals(Optional.of(TlsMode.REQUIRED))
                        || listeners.open().mode() == TlsMode.REQUIRED)) {
            throw new MalformedException(
                    "reads are protected, but DNS asks nobody who they are: name the namespaces that anyone may look up"
                            + " with --dns-namespaces (dns_namespaces)");
        }
    }

    private static void checkSomebodyMayRegister(ListenerConfig control, List<AccessRule> rules) {
        if (!rules.isEmpty()
                && rules.stream()
                        .filter(rule ->
                                rule.identity() == null || control.mode().asksForCertificate())
                        .allMatch(rule -> rule.services().isEmpty())) {
            throw new MalformedException("nobody could register: give a token_file, or an access rule that has services"
                    + " and, if it names an identity, control_tls of optional or required");
        }
    }

    @Override
    public String toString() {
        return "HubOptions";
    }
}
