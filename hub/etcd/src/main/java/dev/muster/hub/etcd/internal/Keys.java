package dev.muster.hub.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.InstanceId;
import io.etcd.jetcd.ByteSequence;
import java.util.UUID;

/**
 * The keys under a prefix.
 *
 * <pre>
 * hub        the lock           on the lock lease
 * b          the barrier        on no lease; every transaction writes it
 * g          the generation     on the custody lease
 * i/INSTANCE a record           on a custody lease
 * s/INSTANCE its later services on a custody lease
 * r/KEY      a rule             on no lease
 * op/OP      a tombstone        on a short lease of its own
 * </pre>
 */
record Keys(String prefix) {
    static final String LOCK = "hub";
    static final String BARRIER = "b";
    static final String RECORD = "i/";
    static final String SERVICES = "s/";
    static final String RULE = "r/";

    ByteSequence lock() {
        return key(LOCK);
    }

    ByteSequence barrier() {
        return key(BARRIER);
    }

    ByteSequence generation() {
        return key("g");
    }

    ByteSequence record(InstanceId instance) {
        return key(RECORD + instance);
    }

    ByteSequence services(InstanceId instance) {
        return key(SERVICES + instance);
    }

    ByteSequence rule(String key) {
        return key(RULE + key);
    }

    ByteSequence tombstone(UUID op) {
        return key("op/" + op);
    }

    private ByteSequence key(String name) {
        return Etcd.bytes(prefix + name);
    }

    /** What follows the prefix. */
    String name(ByteSequence key) {
        return key.toString(UTF_8).substring(prefix.length());
    }

    @Override
    public String toString() {
        return Text.quote(prefix);
    }
}
