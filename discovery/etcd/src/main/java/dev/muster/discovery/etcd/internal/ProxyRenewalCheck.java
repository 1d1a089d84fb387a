package dev.muster.discovery.etcd.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Optional;

/**
 * etcd's grpc-proxy renews leases as itself and not as its client, which a recent etcd with logins refuses. The proxy does
 * not pass that refusal on, so without this check each endpoint would be listed and then lapse.
 */
final class ProxyRenewalCheck {
    /** The proxy sends the renewals that it has been asked for twice a second. */
    private static final Duration LIMIT = Duration.ofSeconds(2);

    private ProxyRenewalCheck() {}

    /** Revokes the lease and throws an {@link EtcdFailure}, if a proxy is in the way and does not renew it. */
    static void run(Etcd etcd, long lease) {
        if (!isProxy(etcd)) {
            return;
        }
        Optional<String> silent = etcd.onOneMember(
                LIMIT.plus(etcd.timeout()),
                on -> on.client
                        .getLeaseClient()
                        .keepAliveOnce(lease)
                        .thenApply(answer -> Optional.<String>empty())
                        .completeOnTimeout(Optional.of(on.name), LIMIT.toNanos(), NANOSECONDS));
        if (silent.isPresent()) {
            etcd.revoke(lease);
            throw new EtcdFailure(
                    EtcdFailure.Kind.REFUSED,
                    silent.get() + " is a grpc-proxy that renews no lease, since it passes no login on with a renewal:"
                            + " connect to the members, or through etcd gateway",
                    null);
        }
    }

    /** The proxy lists itself in place of the members, with no id. It asks for no permission to do so, as a member may. */
    private static boolean isProxy(Etcd etcd) {
        try {
            return etcd.call(client -> client.getClusterClient().listMember()).getMembers().stream()
                    .anyMatch(member -> member.getId() == 0);
        } catch (EtcdFailure e) {
            if (e.kind() == EtcdFailure.Kind.UNREACHABLE) {
                throw e;
            }
            return false;
        }
    }
}
