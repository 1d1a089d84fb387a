package dev.muster.discovery.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.backend.RollbackDetector;
import dev.muster.discovery.internal.backend.UnreadableEntries;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.lease.LeaseGrantResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.watch.WatchEvent;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Each endpoint is the key {@code PREFIX/SERVICE/ID}, on an etcd lease of its own, whose id is the token. */
public final class EtcdBackend implements Backend {
    private final Etcd etcd;
    private final WatchConnections connections;
    private final String prefix;
    private final RollbackDetector rollbacks = new RollbackDetector();
    private final UnreadableEntries unreadable = new UnreadableEntries();

    public EtcdBackend(Etcd etcd, String prefix) {
        this.etcd = etcd;
        this.connections = new WatchConnections(etcd);
        this.prefix = prefix;
    }

    private String folder(String service) {
        return prefix + service + "/";
    }

    private ByteSequence key(Lease lease) {
        return Etcd.bytes(folder(lease.service()) + lease.endpoint().id());
    }

    private static long id(Lease lease) {
        try {
            return Long.parseUnsignedLong(lease.token(), 16);
        } catch (NumberFormatException e) {
            throw new MalformedException("this lease is not from etcd", e);
        }
    }

    @Override
    public Optional<Lease> draft(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) {
        if (ifAbsent && stored(Etcd.bytes(folder(service) + endpoint.id())).isPresent()) {
            return Optional.empty();
        }
        LeaseGrantResponse grant = etcd.grant(ttl);
        return Optional.of(
                Lease.of(service, endpoint, Duration.ofSeconds(grant.getTTL()), Long.toHexString(grant.getID())));
    }

    @Override
    public boolean put(Lease lease, boolean ifAbsent) {
        return putIf(lease, ifAbsent ? new Cmp[] {Ops.isAt(key(lease), 0)} : new Cmp[0]);
    }

    /** A request that was sent twice finds its own value the second time. */
    private boolean putIf(Lease lease, Cmp... conditions) {
        ByteSequence value = EtcdValues.write(lease.endpoint());
        TxnResponse answer = etcd.call(client -> client.getKVClient()
                .txn()
                .If(conditions)
                .Then(Ops.put(key(lease), value, id(lease)))
                .Else(Op.get(key(lease), GetOption.DEFAULT))
                .commit());
        return answer.isSucceeded()
                || answer.getGetResponses().get(0).getKvs().stream()
                        .anyMatch(entry -> entry.getLease() == id(lease)
                                && entry.getValue().equals(value));
    }

    @Override
    public boolean renew(Lease lease) {
        return renewed(lease).isPresent();
    }

    @Override
    public boolean update(Lease lease) {
        Optional<KeyValue> own = renewed(lease);
        if (own.isPresent() && !putIf(lease, Ops.isAt(key(lease), own.get().getModRevision()))) {
            if (renew(lease)) {
                throw new RegistryException("an earlier update of " + lease + " came in between: try again");
            }
            return false;
        }
        return own.isPresent();
    }

    /** The key is read too, since a lease outlives a key that was replaced or deleted. */
    private Optional<KeyValue> renewed(Lease lease) {
        try {
            etcd.renew(id(lease), etcd.timeout());
        } catch (EtcdFailure e) {
            if (e.kind() == EtcdFailure.Kind.LEASE_GONE) {
                return Optional.empty();
            }
            throw e;
        }
        return stored(key(lease)).filter(entry -> entry.getLease() == id(lease));
    }

    private Optional<KeyValue> stored(ByteSequence key) {
        return etcd.call(client -> client.getKVClient().get(key)).getKvs().stream()
                .findFirst();
    }

    @Override
    public void remove(Lease lease) {
        etcd.revoke(id(lease));
    }

    @Override
    public Update read(String service) {
        return new Mirror(etcd, service).update();
    }

    /** Every watch starts by reading the prefix, which also recovers from a compaction or a restore. */
    @Override
    public Watch follow(String service, Sink sink, Runnable wake) {
        Etcd connection = connections.take();
        return new Watch() {
            private @Nullable PrefixWatch watch;

            @Override
            public Duration step() {
                if (watch == null) {
                    Mirror mirror = new Mirror(connection, service);
                    sink.accept(mirror.update());
                    watch = PrefixWatch.open(
                            connection, folder(service), mirror.revision, events -> mirror.apply(events, sink));
                    watch.onEnd(wake);
                }
                return watch.step();
            }

            @Override
            public void close() {
                connections.giveBack(connection);
                if (watch != null) {
                    watch.close();
                }
            }
        };
    }

    /** A service as one read found it, and as events have changed it since. */
    private final class Mirror {
        private final String service;
        private final Map<String, Endpoint> endpoints = new HashMap<>();
        private final RollbackDetector.Stamp stamp;
        private long revision;

        Mirror(Etcd connection, String service) {
            this.service = service;
            RollbackDetector.Mark mark = rollbacks.mark();
            Etcd.Listing listing = connection.list(folder(service));
            revision = listing.revision();
            stamp = rollbacks.saw(mark, Long.toHexString(listing.clusterId()), revision);
            listing.entries().forEach(entry -> set(entry, true));
        }

        private String idOf(KeyValue entry) {
            return entry.getKey().toString(UTF_8).substring(folder(service).length());
        }

        private void set(KeyValue entry, boolean present) {
            String id = idOf(entry);
            endpoints.remove(id);
            if (present) {
                unreadable
                        .unless(service, id, () -> EtcdValues.read(id, entry.getValue()))
                        .ifPresent(endpoint -> endpoints.put(id, endpoint));
            }
        }

        /** Runs on the thread that also carries renewals, so it must not go through the whole service. */
        void apply(List<WatchEvent> events, Sink sink) {
            Map<String, Optional<Endpoint>> before = new HashMap<>();
            for (WatchEvent event : events) {
                before.computeIfAbsent(idOf(event.getKeyValue()), id -> Optional.ofNullable(endpoints.get(id)));
                set(event.getKeyValue(), event.getEventType() == WatchEvent.EventType.PUT);
            }
            revision = events.get(events.size() - 1).getKeyValue().getModRevision();
            rollbacks.advanced(revision);
            List<String> changed = before.entrySet().stream()
                    .filter(old -> !old.getValue().equals(Optional.ofNullable(endpoints.get(old.getKey()))))
                    .map(Map.Entry::getKey)
                    .toList();
            if (!changed.isEmpty()) {
                sink.changed(
                        stamp.revision(revision),
                        changed.stream()
                                .flatMap(id -> Stream.ofNullable(endpoints.get(id)))
                                .toList(),
                        changed.stream()
                                .filter(id -> !endpoints.containsKey(id))
                                .toList());
            }
        }

        Update update() {
            return stamp.on(revision, endpoints.values());
        }
    }

    @Override
    public Collection<String> candidates() {
        return etcd.keys(prefix).stream()
                .map(key -> key.substring(prefix.length()).replaceFirst("(?s)/.*", ""))
                .toList();
    }

    @Override
    public void close() {
        connections.close();
    }
}
