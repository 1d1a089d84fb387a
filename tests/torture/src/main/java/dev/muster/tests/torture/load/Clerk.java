package dev.muster.tests.torture.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Writes and deletes endpoints of its own in the ledger. It stays with an id until it knows what the hub has. */
final class Clerk implements Worker {
    private static final int IDS = 20;

    /** So that a watcher that reads nothing soon has a full socket. */
    private static final String PADDING = "x".repeat(2000);

    private final String name;
    private final List<HubAddress> hubs;
    private final History history;
    private final RandomGenerator random;
    private final String attemptKey = UUID.randomUUID().toString();
    private final Map<String, Http.Answer> registered = new HashMap<>();
    private String id;
    private int hub;
    private long version;

    Clerk(String name, List<HubAddress> hubs, History history, RandomGenerator random) {
        this.name = name;
        this.hubs = hubs;
        this.history = history;
        this.random = random;
        this.id = name + "-0";
    }

    @Override
    public void step(Http http) throws InterruptedException {
        long from = System.nanoTime();
        Http.Answer held = registered.remove(id);
        boolean deleting = held != null && random.nextInt(3) == 0;
        String label = deleting ? "" : id + ":" + ++version;
        Http.Answer answer = held != null && deleting
                ? http.as(held, hubs.get(hub), "DELETE", "/v1/instances/{id}")
                : http.register(hubs.get(hub), Services.LEDGER, fields(label));
        history.add(Event.now(name, Kind.WRITE, "from", from, "id", id, "label", label, "acknowledged", answer.isOk()));
        if (!answer.isOk()) {
            hub = (hub + 1) % hubs.size();
            return;
        }
        if (!deleting) {
            registered.put(id, answer);
        }
        id = name + "-" + random.nextInt(IDS);
    }

    private Map<String, @Nullable Object> fields(String label) {
        String key = UUID.nameUUIDFromBytes((attemptKey + id).getBytes(UTF_8)).toString();
        Map<String, String> metadata = Map.of(Services.LABEL, label, "padding", PADDING);
        return Json.object("id", id, "metadata", metadata, "attempt_key", key, "attempt", version);
    }
}
