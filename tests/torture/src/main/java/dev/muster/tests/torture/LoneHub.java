package dev.muster.tests.torture;

import dev.muster.tests.servers.Scratch;
import dev.muster.tests.torture.load.HubAddress;
import java.util.List;
import java.util.Optional;

/** One hub on the disk store. */
final class LoneHub implements Hubs {
    private final Scratch disk = new Scratch();
    private final List<HubAddress> addresses = Hubs.freeAddresses(1);
    private final Member hub;

    LoneHub(Processes processes) {
        hub = processes.hub(
                "hub0",
                addresses.getFirst(),
                new Links(List.of()),
                List.of(),
                () -> List.of("store=disk", "data=" + disk.path("data")));
    }

    @Override
    public List<Member> members() {
        return List.of(hub);
    }

    @Override
    public List<HubAddress> addresses() {
        return addresses;
    }

    @Override
    public Member victimOf(Schedule.Strike strike) {
        return hub;
    }

    @Override
    public Optional<Wound> strikeStore(Schedule.Strike strike) {
        throw new IllegalArgumentException("a hub that runs alone cannot have " + strike);
    }

    @Override
    public void close() {
        disk.close();
    }
}
