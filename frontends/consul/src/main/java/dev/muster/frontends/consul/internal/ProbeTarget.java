package dev.muster.frontends.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.server.internal.checks.CheckTargets;
import dev.muster.hub.server.internal.health.CheckUrl;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the hub sends a check. It goes only to the service's own host or to its node. A registrant's "localhost" is its own
 * machine, as it would be for an agent there.
 */
record ProbeTarget(Endpoint endpoint, Check check) {
    /** Throws {@link MalformedException} for a check that the hub must not run. */
    static ProbeTarget of(ServiceDefinition service, ServiceCheck.Probe probe) {
        Optional<CheckUrl> url = Optional.of(probe)
                .filter(ServiceCheck.Probe::isHttp)
                .map(http -> CheckUrl.parse(http.target(), service.host()));
        if (url.filter(given -> !given.login().isEmpty()).isPresent()) {
            throw new MalformedException("a check's URL has no user or password, since the hub stores no secrets");
        }
        Endpoint given = url.map(CheckUrl::server)
                .orElseGet(() -> Endpoint.parse(probe.target().replaceFirst("^:", "localhost:")));
        Endpoint target = Endpoint.of(hostFor(given.host(), service), given.port());
        Check check = url.map(each -> Check.of((each.tls() ? "https://" : "http://") + target.address() + each.target())
                        .withInsecure(each.tls() && probe.insecure()))
                .orElseGet(Check::tcp)
                .withInterval(probe.interval())
                .withTimeout(probe.timeout())
                .withThresholds(probe.failures(), probe.successes());
        CheckTargets.validate(check, target);
        return new ProbeTarget(target, check);
    }

    private static String hostFor(String given, ServiceDefinition service) {
        if (given.equals("localhost") || Hosts.isLoopback(given) || Hosts.isWildcard(given)) {
            return Hosts.isLoopback(service.node()) && !Hosts.isWildcard(given) ? given : service.node();
        }
        if (Stream.of(service.host(), service.node())
                .map(Hosts::canonical)
                .map(Hosts::withoutDot)
                .noneMatch(Hosts.withoutDot(given)::equals)) {
            throw new MalformedException("a check goes only to the service's own address, " + service.host()
                    + ", or to the one that registers it, and not to " + given);
        }
        return given;
    }
}
