package dev.muster.bench.micro;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A put and a remove of a new owner, in a memory store that holds others. */
@State(Scope.Thread)
public class StoreWrites {
    @Param({"10000", "100000"})
    public int owners;

    private final MemoryStore store = new MemoryStore();
    private final List<StoreRecord> visitors =
            Stream.generate(StoreWrites::record).limit(1024).toList();
    private int turn;

    private static StoreRecord record() {
        return StoreRecord.builder(InstanceId.random(), UUID.randomUUID(), Duration.ofHours(1))
                .build();
    }

    @Setup
    public void fill() {
        store.attach(change -> {}, MonotonicClock.system());
        Stream.generate(StoreWrites::record).limit(owners).forEach(record -> store.put(record, HubStore.ABSENT));
    }

    @Benchmark
    public WriteResult.Applied putAndRemove() {
        StoreRecord record = visitors.get(turn++ & 1023);
        WriteResult.Applied put = (WriteResult.Applied) store.put(record, HubStore.ABSENT);
        return (WriteResult.Applied) store.remove(record.instanceId(), put.incarnation(), RemovalCause.WITHDREW);
    }
}
