package dev.muster.discovery.etcd.internal;

import dev.muster.tests.fuzz.Target;
import io.etcd.jetcd.ByteSequence;
import java.util.List;

public final class EtcdTargets {
    private EtcdTargets() {}

    public static List<Target<?>> all() {
        return List.of(Target.ofBytes("discovery/etcd-entry", value -> EtcdValues.read("a", ByteSequence.from(value)))
                .writtenBy(endpoint -> EtcdValues.write(endpoint).getBytes())
                .fromText(
                        Target.fixture("tests/backends", "etcd-entry-v1.json"), "{\"Addr\":\"a:1\",\"Metadata\":[1]}"));
    }
}
