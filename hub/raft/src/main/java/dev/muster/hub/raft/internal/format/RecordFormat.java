package dev.muster.hub.raft.internal.format;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.WorkerAddress;
import java.time.Duration;
import java.util.Map;

/** A registration's fields, in order. */
final class RecordFormat {
    private RecordFormat() {}

    static void write(Encoder out, StoreRecord record) {
        out.instance(record.instanceId())
                .uuid(record.op())
                .number(record.ttl().toNanos())
                .nullable(record.address().orElse(null), address -> out.binary(address.toBytes()))
                .nullable(record.epoch().orElse(null), out::uuid)
                .nullable(record.acceptedDigest().orElse(null), out::text)
                .nullable(record.pendingDigest().orElse(null), out::text)
                .nullable(record.attemptDigest().orElse(null), out::text)
                .number(record.attempt())
                .text(record.namespace())
                .flag(record.isPinned())
                .nullable(record.plainId().orElse(null), out::text);
        writePairs(out, record.extensions());
        writeServices(out, record.services());
    }

    static StoreRecord read(Decoder in) {
        return StoreRecord.builder(in.instance(), in.uuid(), Duration.ofNanos(in.number()))
                .address(in.nullable(() -> WorkerAddress.fromBytes(in.binary())))
                .epoch(in.nullable(in::uuid))
                .digests(in.nullable(in::text), in.nullable(in::text))
                .attempt(in.nullable(in::text), in.number())
                .namespace(in.text())
                .pinned(in.flag())
                .plainId(in.nullable(in::text))
                .extensions(in.map(in::text, in::text))
                .services(readServices(in))
                .build();
    }

    static void writeServices(Encoder out, Map<String, Endpoint> services) {
        out.each(services.entrySet(), listing -> {
            Endpoint endpoint = listing.getValue();
            out.text(listing.getKey()).text(endpoint.host()).number(endpoint.port());
            writePairs(out.text(endpoint.id()).number(endpoint.weight()), endpoint.metadata());
        });
    }

    static Map<String, Endpoint> readServices(Decoder in) {
        return in.map(
                in::text,
                () -> Endpoint.of(in.text(), in.smallNumber())
                        .withId(in.text())
                        .withWeight(in.smallNumber())
                        .withMetadata(in.map(in::text, in::text)));
    }

    private static void writePairs(Encoder out, Map<String, String> pairs) {
        out.each(pairs.entrySet(), pair -> out.text(pair.getKey()).text(pair.getValue()));
    }
}
