package dev.muster.hub.server.internal.operating;

import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.Event;

/** Who gives a command, and in which namespace. */
public record Operator(String namespace, Author author) {
    ServiceKey service(String name) {
        return new ServiceKey(namespace, name);
    }

    Event did(String kind, Selector selector) {
        return signed(about(namespace, kind, selector));
    }

    Event signed(Event event) {
        return event.withAuthor(author.name(), author.reason());
    }

    static Event about(String namespace, String kind, Selector selector) {
        return Event.of(
                        namespace,
                        kind,
                        selector.service().orElse(null),
                        selector.id().orElse(null))
                .withDetail(selector.id().isPresent() ? null : selector.toString());
    }
}
