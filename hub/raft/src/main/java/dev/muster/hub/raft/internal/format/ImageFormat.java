package dev.muster.hub.raft.internal.format;

import static dev.muster.hub.raft.internal.format.CallerFormat.readService;
import static dev.muster.hub.raft.internal.format.CallerFormat.writeService;

import dev.muster.hub.server.internal.callers.CallersImage;
import dev.muster.hub.server.internal.catalog.CatalogImage;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.history.History;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The catalog's revisions, what the hub knows of its callers, and the history, within a snapshot. */
final class ImageFormat {
    private ImageFormat() {}

    static void write(Encoder out, Replica.Image image) {
        CatalogImage catalog = image.catalog();
        CallersImage callers = image.callers();
        out.number(catalog.revision())
                .each(
                        catalog.revisions().entrySet(),
                        service -> writeService(out, service.getKey()).number(service.getValue()))
                .each(
                        catalog.departures(),
                        left -> writeService(out, left.service())
                                .text(left.id())
                                .number(left.revision()))
                .number(callers.lastTicket())
                .each(callers.callers(), caller -> writeCaller(out, caller))
                .each(
                        callers.doubts(),
                        doubt -> out.nullable(doubt.service(), service -> writeService(out, service))
                                .number(doubt.endsNanos())
                                .text(doubt.reason()))
                .each(
                        callers.sessions(),
                        session -> CallerFormat.writeConnected(out.uuid(session.hub()), session.opened()))
                .each(callers.watches(), watch -> CallerFormat.writeWatch(out.uuid(watch.hub()), watch.opened()))
                .each(image.history(), entry -> HistoryFormat.write(out.number(entry.timeMillis()), entry.event()));
        if (hasForeignCallers(image)) {
            out.each(
                            callers.protocols().entrySet(),
                            caller -> out.uuid(caller.getKey()).text(caller.getValue()))
                    .each(
                            callers.pollers(),
                            poller -> writeService(out, poller.service())
                                    .text(poller.name())
                                    .text(poller.protocol())
                                    .number(poller.readsUntilNanos())
                                    .number(poller.cacheNanos()));
        }
    }

    static boolean hasForeignCallers(Replica.Image image) {
        return !image.callers().protocols().isEmpty()
                || !image.callers().pollers().isEmpty();
    }

    static Replica.Image read(Decoder in, boolean hasForeignCallers) {
        CatalogImage catalog = new CatalogImage(
                in.number(),
                in.map(() -> readService(in), in::number),
                in.list(() -> new CatalogImage.Departure(readService(in), in.text(), in.number())));
        long lastTicket = in.number();
        var remembered = in.list(() -> readCaller(in));
        var doubts = in.list(() -> new CallersImage.Doubt(in.nullable(() -> readService(in)), in.number(), in.text()));
        var sessions = in.list(() -> new CallersImage.Session(in.uuid(), CallerFormat.readConnected(in)));
        var watches = in.list(() -> new CallersImage.PlainWatch(in.uuid(), CallerFormat.readWatch(in)));
        var history = in.list(() -> new History.Entry(in.number(), HistoryFormat.read(in)));
        Map<UUID, String> protocols = hasForeignCallers ? in.map(in::uuid, in::text) : Map.of();
        List<CallersImage.Poller> pollers = hasForeignCallers
                ? in.list(
                        () -> new CallersImage.Poller(readService(in), in.text(), in.text(), in.number(), in.number()))
                : List.of();
        return new Replica.Image(
                catalog,
                new CallersImage(lastTicket, remembered, doubts, sessions, watches, protocols, pollers),
                history);
    }

    private static void writeCaller(Encoder out, CallersImage.Remembered caller) {
        CallerFormat.writeClient(out.uuid(caller.id()).text(caller.name()), caller.client());
        CallerFormat.writeServices(out, caller.follows());
        out.number(caller.lastSeq())
                .flag(caller.silent())
                .nullable(caller.leavingSinceNanos(), out::number)
                .nullable(caller.graceEndsNanos(), out::number)
                .nullable(caller.forgetNanos(), out::number);
    }

    private static CallersImage.Remembered readCaller(Decoder in) {
        return new CallersImage.Remembered(
                in.uuid(),
                in.text(),
                CallerFormat.readClient(in),
                CallerFormat.readServices(in),
                in.number(),
                in.flag(),
                in.nullable(in::number),
                in.nullable(in::number),
                in.nullable(in::number));
    }
}
