package dev.muster.tests.torture;

import dev.muster.tests.servers.Scratch;
import dev.muster.tests.torture.load.HubAddress;
import dev.muster.tests.torture.load.Operator;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A cluster of three hubs, and a fourth that is down until it is added. Clients are given the addresses of all four. */
final class ClusterHubs implements Hubs {
    private static final int FOUNDERS = 3;
    private static final int PLACES = FOUNDERS + 1;

    private final Scratch files = new Scratch();
    private final List<HubAddress> addresses = Hubs.freeAddresses(PLACES);
    private final ClusterNetwork network = new ClusterNetwork(PLACES);
    private final Operator operator = new Operator(addresses);
    private final List<Member> members = new ArrayList<>();

    /** For each hub, how many folders it has lost. */
    private final int[] lostDisks = new int[PLACES];

    private final Procedure change = new Procedure();
    private int lastLeader;

    ClusterHubs(Processes processes) {
        for (int hub = 0; hub < PLACES; hub++) {
            members.add(newMember(processes, hub));
        }
        members.getLast().retire(true);
    }

    private Member newMember(Processes processes, int hub) {
        Path hosts = files.write(name(hub) + ".hosts", network.hostsOf(hub));
        return processes.hub(
                name(hub),
                addresses.get(hub),
                network.links(route -> route.touches(hub)),
                List.of("-Djdk.net.hosts.file=" + hosts),
                () -> settings(hub));
    }

    private static String name(int hub) {
        return "hub" + hub;
    }

    /** A founder that has lost its folder starts as it always did, without {@code join}. */
    private List<String> settings(int hub) {
        boolean joins = hub >= FOUNDERS;
        return List.of(
                "store=disk",
                "data=" + files.path(name(hub) + "-" + lostDisks[hub]),
                "name=" + name(hub),
                IntStream.range(0, joins ? PLACES : FOUNDERS)
                        .mapToObj(listed -> name(listed) + "=" + network.address(listed))
                        .collect(Collectors.joining(",", "cluster=", "")),
                "join=" + joins,
                "cluster_bind_addr=127.0.0.1",
                "insecure=true");
    }

    @Override
    public List<Member> members() {
        return members;
    }

    @Override
    public List<HubAddress> addresses() {
        return addresses;
    }

    /** While no hub leads, the last one that did stands in. */
    @Override
    public Member victimOf(Schedule.Strike strike) throws InterruptedException {
        lastLeader = operator.leader().map(addresses::indexOf).orElse(lastLeader);
        boolean onLeader =
                strike.victim() == Victim.ACTIVE_HUB && !members.get(lastLeader).isRetired();
        return members.get(onLeader ? lastLeader : otherThan(lastLeader, strike.choice()));
    }

    private int otherThan(int hub, int choice) {
        int[] others = IntStream.range(0, PLACES)
                .filter(other -> other != hub && !members.get(other).isRetired())
                .toArray();
        return others[choice % others.length];
    }

    @Override
    public Optional<Wound> strikeStore(Schedule.Strike strike) throws InterruptedException {
        int hub = members.indexOf(victimOf(strike));
        int other = otherThan(hub, strike.choice() / 2);
        return switch (strike.fault()) {
            case CUT_LINK -> cut(name(hub) + "-" + name(other), route -> route.touches(hub) && route.touches(other));
            case CUT_OUTGOING -> cut(name(hub), route -> route.from() == hub);
            case CUT_INCOMING -> cut(name(hub), route -> route.to() == hub);
            default -> change.nextStep().isPresent() ? Optional.empty() : Optional.of(beginChange(strike.fault(), hub));
        };
    }

    private Optional<Wound> cut(String target, Predicate<ClusterNetwork.Route> routes) {
        return Optional.of(new Wound(target, network.links(routes).swallow()::run));
    }

    /** Only one is under way at a time, since a cluster of three survives the loss of only one folder. */
    private Wound beginChange(Fault fault, int hub) throws InterruptedException {
        switch (fault) {
            case LOSE_DISK -> {
                if (members.get(hub).life().isPresent()) {
                    members.get(hub).life().get().signal("KILL");
                }
                lostDisks[hub]++;
                change.thenStart("the removal of " + name(hub), () -> operator.remove(name(hub)));
                add(hub);
            }
            case REMOVE_MEMBER -> {
                remove(hub);
                add(hub);
            }
            case ADD_MEMBER -> {
                add(members.indexOf(
                        members.stream().filter(Member::isRetired).findFirst().orElseThrow()));
                remove(hub);
            }
            default -> throw new IllegalArgumentException(fault + " is no fault of a cluster");
        }
        return new Wound(name(hub), () -> {});
    }

    private void add(int hub) {
        Member member = members.get(hub);
        change.then(() -> member.retire(false));
        change.thenStart("the addition of " + name(hub), () -> operator.add(name(hub), network.address(hub)));
        change.thenAwait(name(hub) + " to serve", () -> member.servingSince().isPresent());
    }

    private void remove(int hub) {
        Member member = members.get(hub);
        change.then(() -> member.retire(true));
        change.thenStart("the removal of " + name(hub), () -> operator.remove(name(hub)));
        change.thenAwait(name(hub) + " to stop by itself", () -> member.life().isEmpty());
        change.then(() -> lostDisks[hub]++);
    }

    @Override
    public List<List<HubAddress>> auditedAtRest() {
        return members.stream()
                .filter(hub -> !hub.isRetired())
                .map(hub -> List.of(addressOf(hub)))
                .toList();
    }

    @Override
    public void supervise() {
        change.advance();
    }

    @Override
    public Optional<String> unfinishedChange() {
        return change.nextStep()
                .map(step -> "it waits for " + step + ", and the last answer was " + operator.lastAnswer());
    }

    @Override
    public void close() {
        try (files) {
            operator.close();
        }
    }
}
