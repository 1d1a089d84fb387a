package dev.muster.hub.client.internal.watch;

import static dev.muster.tests.fuzz.Target.requireSame;

import dev.muster.discovery.Update;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.client.internal.http.EventParser;
import dev.muster.hub.client.internal.http.HubUri;
import dev.muster.tests.fuzz.Samples;
import dev.muster.tests.fuzz.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;

public final class ClientTargets {
    private static final int MAX_EVENT_BYTES = 512;

    private ClientTargets() {}

    public static List<Target<?>> all() {
        String snapshot = Update.of("g", 1, List.of(Samples.ENDPOINT)).toJson();
        String change = "{\"revision\":2,\"put\":[" + Samples.ENDPOINT.toJson() + "],\"removed\":[\"a\"]}";
        return List.of(
                Target.ofBytes("hub/events", input -> events(input, () -> input.length))
                        .obeying((input, events) -> {
                            SplittableRandom cuts = new SplittableRandom(Arrays.hashCode(input));
                            requireSame(events, events(input, () -> cuts.nextInt(1, 9)), "cuts change nothing");
                        })
                        .fromText(
                                ":\n\nevent: snapshot\ndata: " + snapshot + "\n\nid: 1\r\ndata:[1,\r\ndata:2]\r\n\r\n"),
                Target.ofText("hub/change", text -> follow(snapshot, text)).fromText(change),
                // With no underscore, no parameter names a file to open.
                Target.ofText("hub/uri", text -> HubUri.of(RegistryUri.parse(text.replace('_', '-'))))
                        .fromText("hub://a,[::1]:2?control=8337&name=caller&tls=false"));
    }

    private static List<EventParser.Event> events(byte[] input, IntSupplier pieceBytes) {
        EventParser parser = new EventParser(MAX_EVENT_BYTES);
        List<EventParser.Event> events = new ArrayList<>();
        for (int from = 0, to; from < input.length; from = to) {
            to = Math.min(input.length, from + pieceBytes.getAsInt());
            events.addAll(parser.feed(Arrays.copyOfRange(input, from, to)));
        }
        return events;
    }

    private static FollowedService follow(String snapshot, String change) {
        FollowedService service = new FollowedService(new Feed(() -> {}));
        service.snapshot(Json.parse(snapshot), null);
        service.change(Json.parse(change));
        service.publish();
        return service;
    }
}
