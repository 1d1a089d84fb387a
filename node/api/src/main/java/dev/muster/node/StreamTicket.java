package dev.muster.node;

import dev.muster.discovery.internal.json.Json;
import dev.muster.node.internal.StreamTerms;
import org.jspecify.annotations.Nullable;

/** A reader's terms, with which one producer can start sending without asking. It can be a field of a JSON message. */
public final class StreamTicket {
    private final StreamTerms terms;

    private StreamTicket(StreamTerms terms) {
        this.terms = terms;
    }

    /** Reads what {@link #toJson()} writes. */
    public static StreamTicket fromJson(String json) {
        return new StreamTicket(StreamTerms.read(Json.parse(json)));
    }

    public String toJson() {
        return Json.text(terms.tree());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StreamTicket that && terms.equals(that.terms);
    }

    @Override
    public int hashCode() {
        return terms.hashCode();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
