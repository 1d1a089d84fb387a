package dev.muster.hub.server.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.catalog.Change;
import dev.muster.hub.server.internal.catalog.ChangeBatch;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.limits.HeapEstimate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The catalog's lists and changes as JSON answers and events. Each member is encoded once, and every body that shows it refers
 * to those bytes. The bodies of one snapshot or batch are shared by all its readers. Events end in LF, never CRLF.
 */
public final class CatalogJson {
    /** Tells a watcher that it can no longer be kept up to date. */
    public static final Body DISCONNECTED = event("disconnected", null);

    private static final Function<Member, byte[]> ENDPOINT = CatalogJson::encode;

    static final Function<ServiceSnapshot, Body> INITIAL_EVENT =
            snapshot -> instances("event: initial\ndata: ", snapshot, "\n\n");
    static final Function<ChangeBatch, Body> CHANGE_EVENTS = batch -> changeEvents(null, batch);
    static final Function<ChangeBatch, Body> NAMED_CHANGE_EVENTS = batch -> changeEvents(batch.key(), batch);
    static final Function<ChangeBatch, Body> INSTANCE_EVENTS = batch -> Body.of(batch.ofInstances().stream()
            .map(change -> eventBytes(change.added() ? "added" : "removed", change.instance()))
            .toList());

    private static final int INSTANCE_ID_BYTES = 39;
    private static final long CHANGE_BYTES = 256;

    public final Function<ServiceSnapshot, Reply> instancesReply =
            snapshot -> Reply.json(instances("{\"instances\":", snapshot, "}").measured());
    public final Function<ServiceSnapshot, Reply> endpointsReply =
            snapshot -> Reply.json(endpoints("{", snapshot, "}").measured());
    final Function<ServiceSnapshot, Body> snapshotEvent =
            snapshot -> endpoints(opening("snapshot", null), snapshot, "}\n\n");
    final Function<ServiceSnapshot, Body> namedSnapshotEvent =
            snapshot -> endpoints(opening("snapshot", snapshot.key()), snapshot, "}\n\n");

    private final String generationField;

    public CatalogJson(String generation) {
        generationField = "\"generation\":" + Json.text(generation);
    }

    public static byte[] endpoint(Member member) {
        return member.encoded(ENDPOINT);
    }

    private static byte[] encode(Member member) {
        return Json.bytes(DiscoveryJson.tree(member.endpoint()));
    }

    private Body endpoints(String before, ServiceSnapshot snapshot, String after) {
        String fields = before + generationField + ",\"revision\":" + snapshot.revision() + ",\"endpoints\":";
        return Body.lazy(
                Body.jsonArray(fields, () -> snapshot.members().stream().map(CatalogJson::endpoint), after),
                fields.length() + snapshot.textBytes(),
                snapshot::retainedBytes);
    }

    private static Body instances(String before, ServiceSnapshot snapshot, String after) {
        return Body.lazy(
                Body.jsonArray(
                        before,
                        () -> snapshot.members().stream()
                                .map(member -> ('"' + member.instance().toString() + '"').getBytes(UTF_8)),
                        after),
                before.length() + (long) INSTANCE_ID_BYTES * snapshot.members().size(),
                snapshot::retainedBytes);
    }

    /** The start of an event whose data is an object. On a stream of many services, the service's name comes first in it. */
    private static String opening(String event, @Nullable ServiceKey named) {
        return "event: " + event + "\ndata: {" + (named == null ? "" : "\"service\":\"" + named.name() + "\",");
    }

    private static Body changeEvents(@Nullable ServiceKey named, ChangeBatch batch) {
        List<byte[]> parts = new ArrayList<>();
        batch.ofEndpoints()
                .forEach(change ->
                        changeEvent(named, change.revision(), List.of(change)).forEach(parts::add));
        return ofChanges(parts, batch.ofEndpoints().size(), batch.discardedBytes());
    }

    /** Events' members belong to the service, so they count as retained only once the service may have discarded them. */
    static Body ofChanges(Iterable<byte[]> parts, int changes, LongSupplier discardedBytes) {
        long length = Body.of(parts).length();
        long before = discardedBytes.getAsLong();
        return Body.lazy(
                parts,
                length,
                () -> CHANGE_BYTES * changes
                        + Math.min(HeapEstimate.COPIES * length, discardedBytes.getAsLong() - before));
    }

    /** One event for any number of changes, each to another id. */
    static Iterable<byte[]> changeEvent(@Nullable ServiceKey named, long revision, List<Change.OfEndpoint> changes) {
        List<String> removed = changes.stream()
                .filter(change -> change.member() == null)
                .map(Change.OfEndpoint::id)
                .toList();
        return Body.jsonArray(
                opening("change", named) + "\"revision\":" + revision + ",\"put\":",
                () -> changes.stream()
                        .filter(change -> change.member() != null)
                        .map(change -> endpoint(requireNonNull(change.member()))),
                ",\"removed\":" + Json.text(removed) + "}\n\n");
    }

    static Body event(String name, @Nullable Object tree) {
        return Body.of(eventBytes(name, tree));
    }

    private static byte[] eventBytes(String name, @Nullable Object tree) {
        return ("event: " + name + "\ndata: " + Json.text(tree) + "\n\n").getBytes(UTF_8);
    }
}
