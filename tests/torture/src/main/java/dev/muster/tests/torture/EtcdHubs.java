package dev.muster.tests.torture;

import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Server;
import dev.muster.tests.torture.load.HubAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** A hub and its standby on three etcd members, with a proxy from each hub to each of those. */
final class EtcdHubs implements Hubs {
    private static final int ETCD_MEMBERS = 3;

    private final EtcdCluster etcd = EtcdCluster.start(ETCD_MEMBERS);
    private final List<HubAddress> addresses = Hubs.freeAddresses(2);
    private final List<Member> members = new ArrayList<>();

    EtcdHubs(Processes processes) {
        for (HubAddress address : addresses) {
            List<FaultProxy> proxies = etcd.members().stream()
                    .map(member -> new FaultProxy(member.port()))
                    .toList();
            String store = proxies.stream()
                    .map(proxy -> "127.0.0.1:" + proxy.port())
                    .collect(Collectors.joining(",", "store=etcd://", "/torture?lock_ttl=4s&timeout=2s"));
            members.add(processes.hub(
                    "hub" + members.size(),
                    address,
                    new Links(proxies),
                    List.of(),
                    () -> List.of(store, "standby=true")));
        }
    }

    @Override
    public List<Member> members() {
        return members;
    }

    @Override
    public List<HubAddress> addresses() {
        return addresses;
    }

    /** The active hub is the one that took the store last. */
    @Override
    public Member victimOf(Schedule.Strike strike) {
        List<Member> activeLast = members.stream()
                .sorted(Comparator.comparingLong(hub -> hub.servingSince().orElse(Long.MIN_VALUE)))
                .toList();
        return strike.victim() == Victim.ACTIVE_HUB ? activeLast.getLast() : activeLast.getFirst();
    }

    @Override
    public Optional<Wound> strikeStore(Schedule.Strike strike) throws InterruptedException {
        if (strike.victim() == Victim.ALL_OF_ETCD) {
            etcd.killAll();
            return Optional.of(new Wound("etcd", () -> etcd.members().forEach(Server::launch)));
        }
        int index = strike.choice() % ETCD_MEMBERS;
        Server member = etcd.members().get(index);
        if (!member.isRunning()) {
            return Optional.empty();
        }
        Wound.Cure cure = switch (strike.fault()) {
            case KILL -> {
                member.kill();
                yield member::launch;
            }
            case PAUSE -> {
                member.signal("STOP");
                yield () -> {
                    if (member.isRunning()) {
                        member.signal("CONT");
                    }
                };
            }
            case PARTITION -> {
                etcd.isolate(member);
                yield etcd::heal;
            }
            default -> throw new IllegalArgumentException(strike.fault() + " is no fault of etcd");
        };
        return Optional.of(new Wound("etcd" + index, cure));
    }

    @Override
    public void close() {
        etcd.close();
    }
}
