package dev.muster.hub.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.watch.WatchEvent;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The prefix as the watch last showed it. Only what etcd reports changes it, this store's own writes included. */
final class LocalCopy {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCopy.class);

    private final EntryTable table;
    private final Keys keys;
    private final PrefixOwnership ownership;
    private final Map<InstanceId, Stored<StoreRecord>> records = new ConcurrentHashMap<>();
    private final Map<InstanceId, Stored<RecordJson.LaterServices>> laterServices = new ConcurrentHashMap<>();
    private volatile long revision;
    private volatile long barrier;
    private long lastIncarnation;

    /** What is added to a revision to make an incarnation. It is 0 until a restore moves etcd's revisions back. */
    private long incarnationBase;

    /** @param value null if it is unreadable */
    private record Stored<T>(@Nullable T value, long revision, long lease) {}

    LocalCopy(EntryTable table, Keys keys, PrefixOwnership ownership) {
        this.table = table;
        this.keys = keys;
        this.ownership = ownership;
    }

    /** The last revision applied. The listener has heard of every change up to it. */
    long revision() {
        return revision;
    }

    /** The revision of the barrier, and so of this store's last transaction that the copy shows. */
    long barrier() {
        return barrier;
    }

    /** The revision of an instance's key, readable or not; 0 if there is none. */
    long revisionOf(InstanceId instance) {
        Stored<?> stored = records.get(instance);
        return stored == null ? 0 : stored.revision();
    }

    boolean hasLaterServices(InstanceId instance) {
        return laterServices.containsKey(instance);
    }

    Set<Long> leasesInUse() {
        return Stream.concat(records.values().stream(), laterServices.values().stream())
                .map(Stored::lease)
                .collect(Collectors.toSet());
    }

    void apply(List<WatchEvent> events) {
        try (var held = table.lock()) {
            events.forEach(event -> apply(event.getKeyValue(), event.getEventType() == WatchEvent.EventType.PUT));
            revision = events.getLast().getKeyValue().getModRevision();
        }
    }

    /** Takes the whole prefix in place of changes that were missed. What is no longer there counts as removed. */
    void reload(Etcd.Listing listing) {
        try (var held = table.lock()) {
            Set<String> present = listing.entries().stream()
                    .map(entry -> keys.name(entry.getKey()))
                    .collect(Collectors.toSet());
            Set<InstanceId> touched = new HashSet<>(records.keySet());
            records.keySet().removeIf(instance -> !present.contains(Keys.RECORD + instance));
            laterServices.keySet().removeIf(instance -> !present.contains(Keys.SERVICES + instance));
            table.setRules(rulesIn(listing));
            listing.entries().forEach(entry -> note(entry, true).ifPresent(touched::add));
            touched.forEach(this::show);
            revision = listing.revision();
        }
    }

    Map<String, String> rulesIn(Etcd.Listing listing) {
        return listing.entries().stream()
                .filter(entry -> keys.name(entry.getKey()).startsWith(Keys.RULE))
                .collect(Collectors.toMap(
                        this::ruleKey, entry -> entry.getValue().toString(UTF_8)));
    }

    private String ruleKey(KeyValue entry) {
        return keys.name(entry.getKey()).substring(Keys.RULE.length());
    }

    /** etcd will now give out again revisions that it gave before. */
    void revisionsWentBack() {
        try (var held = table.lock()) {
            incarnationBase = lastIncarnation;
        }
    }

    /** The instances that a listing has a record of, and this copy has not. */
    List<InstanceId> unknownIn(Etcd.Listing listing) {
        return listing.entries().stream()
                .flatMap(entry -> instance(keys.name(entry.getKey()), Keys.RECORD).stream())
                .filter(instance -> !records.containsKey(instance))
                .toList();
    }

    private void apply(KeyValue entry, boolean present) {
        note(entry, present).ifPresent(this::show);
    }

    /** Returns the instance that the key is about, if any. */
    private Optional<InstanceId> note(KeyValue entry, boolean present) {
        String name = keys.name(entry.getKey());
        if (name.equals(Keys.BARRIER)) {
            barrier = present ? entry.getModRevision() : 0;
        } else if (name.startsWith(Keys.RULE)) {
            table.setRule(ruleKey(entry), present ? entry.getValue().toString(UTF_8) : null);
        } else if (name.equals(Keys.LOCK)
                && !(present && entry.getModRevision() == ownership.lock().revision())) {
            ownership.fence("its lock has gone");
        }
        Optional<InstanceId> ofRecord = instance(name, Keys.RECORD);
        Optional<InstanceId> ofServices = instance(name, Keys.SERVICES);
        ofRecord.ifPresent(instance -> records.compute(
                instance,
                (id, before) -> present ? read(entry, value -> checkOwner(id, RecordJson.readRecord(value))) : null));
        ofServices.ifPresent(instance -> laterServices.compute(
                instance, (id, before) -> present ? read(entry, RecordJson::readServices) : null));
        if (present && name.startsWith(Keys.RECORD) && ofRecord.isEmpty()) {
            reportUnreadable(entry, "its key is no instance id");
        }
        return ofRecord.or(() -> ofServices);
    }

    private static Optional<InstanceId> instance(String name, String folder) {
        try {
            return name.startsWith(folder)
                    ? Optional.of(InstanceId.parse(name.substring(folder.length())))
                            .filter(id -> name.equals(folder + id))
                    : Optional.empty();
        } catch (MalformedException e) {
            return Optional.empty();
        }
    }

    private static StoreRecord checkOwner(InstanceId instance, StoreRecord record) {
        if (!record.instanceId().equals(instance)) {
            throw new MalformedException("it is the record of " + record.instanceId());
        }
        return record;
    }

    private static <T> Stored<T> read(KeyValue entry, Function<byte[], T> reader) {
        T value = null;
        try {
            value = reader.apply(entry.getValue().getBytes());
        } catch (MalformedException e) {
            reportUnreadable(entry, Text.describe(e));
        }
        return new Stored<>(value, entry.getModRevision(), entry.getLease());
    }

    private static void reportUnreadable(KeyValue entry, String why) {
        LOG.warn(
                "{} is unreadable, so it counts as absent and is left in etcd: {}",
                Text.escape(entry.getKey().toString(UTF_8)),
                why);
    }

    private void show(InstanceId instance) {
        Stored<StoreRecord> stored = records.get(instance);
        StoreRecord record = stored == null ? null : stored.value();
        if (stored == null || record == null) {
            table.evict(instance);
            return;
        }
        Stored<RecordJson.LaterServices> later = laterServices.get(instance);
        if (later != null && later.value() != null && later.value().op().equals(record.op())) {
            record = record.toBuilder().services(later.value().services()).build();
        }
        // A record that was only written back keeps its incarnation.
        long incarnation = table.writtenBy(instance, record.op()).orElse(incarnationBase + stored.revision());
        lastIncarnation = Math.max(lastIncarnation, incarnation);
        table.set(new StoreEntry(record, incarnation));
    }
}
