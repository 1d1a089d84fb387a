package dev.muster.hub.raft.internal.format;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallerReport;
import dev.muster.hub.server.internal.callers.Callers;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An event about callers is a number for its kind, and then its fields. */
final class CallerFormat {
    /** Enough of a token's hash to tell clients apart for their shares of a limit, and too little to find the token by. */
    private static final int PRINCIPAL_MASK = 0xFFFF;

    private CallerFormat() {}

    static void write(Encoder out, CallerEvent event) {
        switch (event) {
            case CallerEvent.Connected opened -> writeConnected(out.number(1), opened);
            case CallerEvent.Disconnected(var caller, var connection, var byHub) ->
                out.number(2).uuid(caller).uuid(connection).flag(byHub);
            case CallerEvent.Leaving(var caller) -> out.number(3).uuid(caller);
            case CallerEvent.Goodbye(var caller) -> out.number(4).uuid(caller);
            case CallerEvent.Reported(var caller, var report, var refused) -> {
                writeReport(out.number(5).uuid(caller), report);
                writeServices(out, refused);
            }
            case CallerEvent.WatchOpened opened -> writeWatch(out.number(6), opened);
            case CallerEvent.WatchClosed(var connection) -> out.number(7).uuid(connection);
            case CallerEvent.Withdrawing(var service, var id, var exit, var timeout, var extension) ->
                writeService(out.number(8), service)
                        .text(id)
                        .text(exit.name())
                        .number(timeout.toNanos())
                        .number(extension.toNanos());
            case CallerEvent.TimedOut(var ticket) -> out.number(9).number(ticket);
            case CallerEvent.WatchesRefused() -> out.number(10);
            case CallerEvent.HubGone() -> out.number(11);
            case CallerEvent.Tick() -> out.number(12);
            case CallerEvent.Forgotten(var service, var name) ->
                writeService(out.number(13), service).text(name);
            case CallerEvent.Identified(var caller, var protocol) ->
                out.number(14).uuid(caller).text(protocol);
            case CallerEvent.Polled(var service, var name, var protocol, var term, var cache) ->
                writeService(out.number(15), service)
                        .text(name)
                        .text(protocol)
                        .number(term.toNanos())
                        .number(cache.toNanos());
        }
    }

    static CallerEvent read(Decoder in) {
        int kind = in.smallNumber();
        return switch (kind) {
            case 1 -> readConnected(in);
            case 2 -> new CallerEvent.Disconnected(in.uuid(), in.uuid(), in.flag());
            case 3 -> new CallerEvent.Leaving(in.uuid());
            case 4 -> new CallerEvent.Goodbye(in.uuid());
            case 5 -> new CallerEvent.Reported(in.uuid(), readReport(in), readServices(in));
            case 6 -> readWatch(in);
            case 7 -> new CallerEvent.WatchClosed(in.uuid());
            case 8 ->
                new CallerEvent.Withdrawing(
                        readService(in),
                        in.text(),
                        WithdrawalRequest.Exit.valueOf(in.text()),
                        Duration.ofNanos(in.number()),
                        Duration.ofNanos(in.number()));
            case 9 -> new CallerEvent.TimedOut(in.number());
            case 10 -> new CallerEvent.WatchesRefused();
            case 11 -> new CallerEvent.HubGone();
            case 12 -> new CallerEvent.Tick();
            case 13 -> new CallerEvent.Forgotten(readService(in), in.text());
            case 14 -> new CallerEvent.Identified(in.uuid(), in.text());
            case 15 ->
                new CallerEvent.Polled(
                        readService(in),
                        in.text(),
                        in.text(),
                        Duration.ofNanos(in.number()),
                        Duration.ofNanos(in.number()));
            default -> throw Decoder.unknown("an event of kind", kind);
        };
    }

    static void writeConnected(Encoder out, CallerEvent.Connected opened) {
        writeClient(out.uuid(opened.caller()).uuid(opened.connection()).text(opened.name()), opened.client());
    }

    static CallerEvent.Connected readConnected(Decoder in) {
        return new CallerEvent.Connected(in.uuid(), in.uuid(), in.text(), readClient(in));
    }

    static void writeWatch(Encoder out, CallerEvent.WatchOpened opened) {
        writeService(out.uuid(opened.connection()), opened.service()).text(opened.watcher());
    }

    static CallerEvent.WatchOpened readWatch(Decoder in) {
        return new CallerEvent.WatchOpened(in.uuid(), readService(in), in.text());
    }

    private static void writeReport(Encoder out, CallerReport report) {
        out.number(report.seq())
                .each(
                        report.follow().keySet(),
                        service -> writeService(out, service)
                                .nullable(report.follow().get(service), out::number));
        writeServices(out, report.unfollow());
        out.each(
                        report.answers().entrySet(),
                        answer -> out.number(answer.getKey())
                                .text(answer.getValue().name()))
                .flag(report.leaving());
    }

    private static CallerReport readReport(Decoder in) {
        return new CallerReport(
                in.number(),
                in.<ServiceKey, @Nullable Long>map(() -> readService(in), () -> in.nullable(in::number)),
                readServices(in),
                in.map(in::number, () -> Callers.Answer.valueOf(in.text())),
                in.flag());
    }

    static void writeClient(Encoder out, Client client) {
        out.nullable(client.principal(), principal -> out.number(principal.hashCode() & PRINCIPAL_MASK))
                .nullable(client.address(), address -> out.binary(address.getAddress()));
    }

    static Client readClient(Decoder in) {
        return new Client(in.nullable(in::smallNumber), in.nullable(() -> address(in.binary())));
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new MalformedException("no IP address has " + bytes.length + " bytes", e);
        }
    }

    static Encoder writeService(Encoder out, ServiceKey service) {
        return out.text(service.namespace()).text(service.name());
    }

    static ServiceKey readService(Decoder in) {
        return new ServiceKey(in.text(), in.text());
    }

    static void writeServices(Encoder out, Set<ServiceKey> services) {
        out.each(services, service -> writeService(out, service));
    }

    static Set<ServiceKey> readServices(Decoder in) {
        return new LinkedHashSet<>(in.list(() -> readService(in)));
    }
}
