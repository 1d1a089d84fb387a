package dev.muster.hub.server.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.Bundle;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.AccessRule;
import dev.muster.hub.server.internal.config.Bind;
import dev.muster.hub.server.internal.config.Binds;
import dev.muster.hub.server.internal.config.Consistency;
import dev.muster.hub.server.internal.config.Machine;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.hub.server.internal.extension.ExtensionGraph;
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
public record Blueprint(
        Settings settings,
        List<Bundle> bundles,
        List<Extension<?, ?>> extensions,
        List<Supplier<Transport>> nodeTransports,
        @Nullable HubStore store,
        @Nullable String token,
        List<AccessRule> access,
        MonotonicClock clock) {
    /** Finds every mistake that can be found with no store and no port, so that a standby fails now and not when needed. */
    Plan check() {
        Consistency.check(settings);
        Binds binds = Binds.of(settings);
        List<AccessRule> rules = new ArrayList<>(settings.access());
        rules.addAll(access);
        List<String> everyService = List.of("*");
        Optional.ofNullable(token)
                .map(main -> AccessRule.ofToken(main, everyService))
                .or(() -> settings.file(Setting.TOKEN_FILE).map(file -> AccessRule.ofTokenFile(file, everyService)))
                .ifPresent(rules::add);
        checkGuarded(binds, rules);
        Access granted = new Access(rules, settings.flag(Setting.PROTECT_READS));
        checkSomebodyMayRegister(binds.control(), rules);
        return new Plan(
                Machine.current()
                        .fit(settings, binds.open().isTls() || binds.control().isTls()),
                binds,
                new NodeTransports(settings, binds, nodeTransports),
                granted,
                ExtensionGraph.startOrder(bundles, extensions, settings.bundles()),
                clock);
    }

    private void checkGuarded(Binds binds, List<AccessRule> rules) {
        Bind control = binds.control();
        if (rules.isEmpty()
                && control.mode() != TlsMode.REQUIRED
                && !Hosts.isLoopback(control.address())
                && !settings.flag(Setting.INSECURE)) {
            throw new MalformedException(
                    "binding " + control.address() + " would let anyone who can reach it register: give a token with"
                            + " --token-file (token_file), or accept that with --insecure (insecure)");
        }
        if (rules.isEmpty() && settings.flag(Setting.PROTECT_READS)) {
            throw new MalformedException("protect_reads needs a token_file or an access rule, or nobody could read");
        }
        if (rules.stream().anyMatch(rule -> rule.identity() != null)
                && !control.mode().asksForCertificate()
                && !binds.open().mode().asksForCertificate()) {
            throw new MalformedException(
                    "an access rule names an identity, but no listener asks for a certificate: set control_tls to optional or required");
        }
    }

    private static void checkSomebodyMayRegister(Bind control, List<AccessRule> rules) {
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
        return "Blueprint";
    }
}
