package dev.muster.hub.server.internal.directory;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.http.EventStream;
import io.vertx.core.buffer.Buffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a watch session. Any thread may call it; the work is done on the stream's loop, in order, behind the
 * changes already handed to that loop. So a caller is asked about an endpoint only after it was told of its removal.
 */
final class SessionStream {
    private final EventStream stream;
    private final Directory directory;
    private final Map<String, EndpointSubscriber> subscribers = new HashMap<>();
    private final LinkedHashMap<String, @Nullable Long> toSubscribe = new LinkedHashMap<>();
    private final LinkedHashSet<PendingWithdrawal> toAsk = new LinkedHashSet<>();

    SessionStream(EventStream stream, Directory directory) {
        this.stream = stream;
        this.directory = directory;
    }

    /** Call on the stream's loop. */
    void open(Object greeting, Runnable onClose) {
        stream.listen(this::catchUp, () -> {
            List.copyOf(subscribers.keySet()).forEach(this::unsubscribe);
            onClose.run();
        });
        stream.write(Bodies.frame("session", greeting));
    }

    /** Sends a fresh snapshot even of a service that is followed already, and before it the ids that departed {@code since}. */
    void follow(String service, @Nullable Long since) {
        later(() -> toSubscribe.put(service, since));
    }

    void unfollow(String service) {
        later(() -> {
            toSubscribe.remove(service);
            unsubscribe(service);
        });
    }

    void ask(PendingWithdrawal withdrawal) {
        later(() -> {
            while (!toAsk.isEmpty() && toAsk.getFirst().result().isDone()) {
                toAsk.removeFirst();
            }
            toAsk.add(withdrawal);
        });
    }

    /** Nothing is kept for a stalled reader: its stream ends, and it will ask again. */
    void refuse(Set<String> services, HubException why) {
        stream.loop().execute(() -> {
            if (stream.isStalled()) {
                stream.end();
            } else {
                stream.write(Bodies.frame("refused", Json.object("services", services, "error", ErrorBody.tree(why))));
            }
        });
    }

    void end() {
        stream.loop().execute(stream::end);
    }

    private void later(Runnable change) {
        stream.loop().execute(() -> {
            change.run();
            sendWhatFits();
        });
    }

    private void catchUp() {
        List.copyOf(subscribers.values()).forEach(EndpointSubscriber::catchUp);
        sendWhatFits();
    }

    private void sendWhatFits() {
        while (!stream.isStalled() && !toSubscribe.isEmpty() && !stream.lacksRoomFor(nextSnapshotBytes())) {
            Map.Entry<String, @Nullable Long> next = toSubscribe.pollFirstEntry();
            String service = next.getKey();
            unsubscribe(service);
            EndpointSubscriber subscriber = new EndpointSubscriber(stream, service);
            subscribers.put(service, subscriber);
            Buffer snapshot = directory.subscribe(service, subscriber);
            // Read after the snapshot, so that it covers every endpoint that the snapshot lacks.
            List<String> departed = directory.departedSince(service, next.getValue());
            if (!departed.isEmpty()) {
                writeDeparted(service, departed);
            }
            stream.write(snapshot);
        }
        while (!stream.isStalled() && toSubscribe.isEmpty() && !toAsk.isEmpty()) {
            PendingWithdrawal withdrawal = toAsk.removeLast();
            WithdrawalRequest request = withdrawal.request();
            EndpointSubscriber subscriber = subscribers.get(request.service());
            // Without one the caller has reconnected, and is asked when it follows the service again.
            if (subscriber != null) {
                subscriber.catchUp();
                if (request.exit() != WithdrawalRequest.Exit.BY_CHANGE) {
                    writeDeparted(request.service(), List.of(request.id()));
                }
                stream.write(Bodies.frame(
                        "withdrawal",
                        Json.object("service", request.service(), "id", request.id(), "ticket", withdrawal.ticket())));
            }
        }
    }

    private int nextSnapshotBytes() {
        return directory
                .endpoints(requireNonNull(toSubscribe.firstEntry()).getKey())
                .length();
    }

    private void writeDeparted(String service, List<String> ids) {
        stream.write(Bodies.frame("departed", Json.object("service", service, "ids", ids)));
    }

    private void unsubscribe(String service) {
        EndpointSubscriber subscriber = subscribers.remove(service);
        if (subscriber != null) {
            directory.unsubscribe(service, subscriber);
            subscriber.dropBacklog();
        }
    }
}
