package dev.muster.hub.server.internal.history;

import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a change to a registration means: which registrations began and ended, and which endpoints came and went. */
public record RegistrationEvents(List<Cause> ofRegistrations, List<Event> ofEndpoints) {
    public static RegistrationEvents of(StoreChange change) {
        RegistrationEvents events = new RegistrationEvents(new ArrayList<>(2), new ArrayList<>(2));
        switch (change) {
            case StoreChange.Written written
            when !written.after().record().isPinned() -> events.written(written.before(), written.after());
            case StoreChange.Removed removed
            when !removed.before().record().isPinned() ->
                events.ended(removed.before().record(), Cause.of(removed.cause()));
            default -> {}
        }
        return events;
    }

    private void written(@Nullable StoreEntry before, StoreEntry after) {
        StoreRecord record = after.record();
        if (before == null) {
            began(record);
        } else if (before.incarnation() == after.incarnation()) {
            moved(before.record(), record);
        } else if (Cause.ofReplacement(before.record(), record) == Cause.RETURNED) {
            ofRegistrations.add(Cause.RETURNED);
            moved(before.record(), record);
        } else {
            ended(before.record(), Cause.REPLACED);
            began(record);
        }
    }

    private void began(StoreRecord record) {
        ofRegistrations.add(Cause.REGISTERED);
        addAllBut(record, Set.of(), Cause.REGISTERED);
    }

    private void ended(StoreRecord record, Cause cause) {
        ofRegistrations.add(cause);
        addAllBut(record, Set.of(), cause);
    }

    private void moved(StoreRecord before, StoreRecord after) {
        boolean sameNamespace = before.namespace().equals(after.namespace());
        addAllBut(after, sameNamespace ? before.services().keySet() : Set.of(), Cause.JOINED);
        addAllBut(before, sameNamespace ? after.services().keySet() : Set.of(), Cause.WITHDREW);
    }

    /** They are sorted, so that every hub of a cluster has the same history. */
    private void addAllBut(StoreRecord record, Set<String> unchanged, Cause cause) {
        new TreeMap<>(record.services()).forEach((service, endpoint) -> {
            if (!unchanged.contains(service)) {
                ofEndpoints.add(Event.of(record.namespace(), cause.word(), service, endpoint));
            }
        });
    }
}
