package dev.muster.hub.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.Ops;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.Op;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each of the store's changes as a {@link Write}. */
record Writes(Keys keys, long custody, EntryTable table, LocalCopy copy) {
    private static final Logger LOG = LoggerFactory.getLogger(Writes.class);

    Write<WriteResult> put(StoreRecord record, long expected) {
        ByteSequence value = fitting(RecordJson.write(record));
        return new Write<>(record.instanceId(), value.size()) {
            @Override
            @Nullable
            WriteResult outcome() {
                OptionalLong written = table.writtenBy(instance, record.op());
                if (written.isPresent() && progress != Progress.UNSENT) {
                    return new WriteResult.Applied(written.getAsLong());
                }
                WriteResult mismatch = table.refusalOfPut(instance, expected);
                boolean answered = progress == Progress.REFUSED || progress == Progress.APPLIED;
                return mismatch == null && answered ? new WriteResult.Stale(expected) : mismatch;
            }

            @Override
            Op transaction() {
                if (expected == HubStore.ABSENT && copy.revisionOf(instance) != 0) {
                    LOG.warn("The unreadable record of {} gives way to a new registration", instance);
                }
                List<Cmp> conditions = List.of(isUnchanged(instance), Ops.isAt(keys.tombstone(record.op()), 0));
                Op put = Ops.put(keys.record(instance), value, custody);
                return copy.hasLaterServices(instance)
                        ? Ops.when(conditions, put, Ops.delete(keys.services(instance)))
                        : Ops.when(conditions, put);
            }
        };
    }

    /** Writes the tombstone that bars a put, and then reads whether it applied. */
    Write<OptionalLong> resolve(InstanceId instance, UUID op, long tombstoneLease) {
        return new Write<>(instance, 0) {
            @Override
            @Nullable
            OptionalLong outcome() {
                return progress == Progress.APPLIED ? table.writtenBy(instance, op) : null;
            }

            @Override
            Op transaction() {
                return Ops.when(List.of(), Ops.put(keys.tombstone(op), ByteSequence.EMPTY, tombstoneLease));
            }
        };
    }

    Write<WriteResult> setServices(StoreEntry entry, Map<String, Endpoint> services) {
        fitting(RecordJson.write(entry.record().toBuilder().services(services).build()));
        ByteSequence value = ByteSequence.from(
                RecordJson.write(new RecordJson.LaterServices(entry.record().op(), services)));
        return new Write<>(entry.instanceId(), value.size()) {
            @Override
            @Nullable
            WriteResult outcome() {
                StoreEntry now = table.get(instance);
                boolean done = now != null
                        && now.incarnation() == entry.incarnation()
                        && now.record().services().equals(services);
                return done
                        ? new WriteResult.Applied(entry.incarnation())
                        : table.refusalOfChange(instance, entry.incarnation());
            }

            @Override
            Op transaction() {
                return Ops.when(List.of(isUnchanged(instance)), Ops.put(keys.services(instance), value, custody));
            }
        };
    }

    Write<WriteResult> remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return new Write<>(instance, 0) {
            @Override
            @Nullable
            WriteResult outcome() {
                WriteResult mismatch = table.refusalOfChange(instance, incarnation);
                boolean byThis = progress == Progress.APPLIED
                        || (progress == Progress.UNANSWERED && mismatch instanceof WriteResult.NotFound);
                return byThis ? new WriteResult.Applied(incarnation) : mismatch;
            }

            @Override
            Op transaction() {
                // etcd does not keep the cause, so the table is told before the watch shows the removal.
                table.expectRemoval(instance, incarnation, cause);
                return removal(instance);
            }

            @Override
            void release() {
                table.expectRemoval(instance, incarnation, RemovalCause.EXPIRED);
            }
        };
    }

    /** Removes an entry, unless it is touched before its turn comes. */
    Write<Boolean> expire(StoreEntry entry) {
        return new Write<>(entry.instanceId(), 0) {
            @Override
            @Nullable
            Boolean outcome() {
                return table.beginExpiry(entry) ? null : Boolean.TRUE;
            }

            @Override
            Op transaction() {
                // An earlier removal may have gone unanswered, and never applied.
                table.expectRemoval(instance, entry.incarnation(), RemovalCause.EXPIRED);
                return removal(instance);
            }

            @Override
            void release() {
                table.cancelExpiry(entry);
            }
        };
    }

    /** Sends nothing. It only waits its turn behind a removal that is under way. */
    Write<WriteResult> touch(InstanceId instance, long incarnation) {
        return new Write<>(instance, 0) {
            @Override
            WriteResult outcome() {
                return table.touch(instance, incarnation)
                        ? new WriteResult.Applied(incarnation)
                        : requireNonNullElse(table.refusalOfChange(instance, incarnation), new WriteResult.NotFound());
            }

            @Override
            Op transaction() {
                throw new IllegalStateException("a touch always has an outcome");
            }
        };
    }

    /** It needs no condition of its own, since a commit applies only to the state that the copy shows. */
    Write<WriteResult> replaceRule(String key, @Nullable String expected, @Nullable String value) {
        // The queue sends one write at a time for each instance, so the key stands in for one.
        InstanceId queuedAs = InstanceId.of(UUID.nameUUIDFromBytes(key.getBytes(UTF_8)));
        return new Write<>(
                queuedAs, value == null ? 0 : fitting(value.getBytes(UTF_8)).size()) {
            @Override
            @Nullable
            WriteResult outcome() {
                String now = table.rules().get(key);
                if (progress == Progress.APPLIED || (progress == Progress.UNANSWERED && Objects.equals(now, value))) {
                    return new WriteResult.Applied(HubStore.ABSENT);
                }
                return Objects.equals(now, expected) ? null : new WriteResult.Stale(HubStore.ABSENT);
            }

            @Override
            Op transaction() {
                return ofRule(keys, key, value);
            }
        };
    }

    static Op ofRule(Keys keys, String key, @Nullable String value) {
        return Ops.when(
                List.of(), value == null ? Ops.delete(keys.rule(key)) : Ops.put(keys.rule(key), Etcd.bytes(value), 0));
    }

    private Op removal(InstanceId instance) {
        return Ops.when(
                List.of(isUnchanged(instance)), Ops.delete(keys.record(instance)), Ops.delete(keys.services(instance)));
    }

    private Cmp isUnchanged(InstanceId instance) {
        return Ops.isAt(keys.record(instance), copy.revisionOf(instance));
    }

    private static ByteSequence fitting(byte[] value) {
        if (value.length > TxnBatch.MAX_BYTES) {
            throw new HubException(
                            ErrorCode.BAD_REQUEST,
                            "the registration takes " + value.length + " bytes, and the etcd store keeps up to 1 MiB")
                    .withReason(Wire.REASON_LIMIT);
        }
        return ByteSequence.from(value);
    }
}
