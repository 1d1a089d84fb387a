package dev.muster.tests.torture;

import dev.muster.tests.servers.Ports;
import dev.muster.tests.torture.load.HubAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A fleet's hubs, with their store. */
interface Hubs extends AutoCloseable {
    static List<HubAddress> freeAddresses(int count) {
        return Stream.generate(() -> new HubAddress("127.0.0.1", Ports.free(), Ports.free()))
                .limit(count)
                .toList();
    }

    List<Member> members();

    /** In the order of the members. */
    List<HubAddress> addresses();

    default HubAddress addressOf(Member hub) {
        return addresses().get(members().indexOf(hub));
    }

    /** The hub that a strike on the active hub, or on a standby, means just now. */
    Member victimOf(Schedule.Strike strike) throws InterruptedException;

    /** Brings about a fault that only this store can have. Empty if it cannot just now. */
    Optional<Wound> strikeStore(Schedule.Strike strike) throws InterruptedException;

    /** At rest, one hub of each of these groups must be ready. */
    default List<List<HubAddress>> auditedAtRest() {
        return List.of(addresses());
    }

    /** Takes a change of members further, and does not wait. */
    default void supervise() {}

    /** What a change of members is waiting for. */
    default Optional<String> unfinishedChange() {
        return Optional.empty();
    }

    /** Ends the store, once the members have ended. */
    @Override
    void close();
}
