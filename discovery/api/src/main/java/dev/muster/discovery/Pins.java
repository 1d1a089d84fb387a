package dev.muster.discovery;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A {@link View}'s open pins, which hold back what it tells its registry that it has let go. The View's lock guards it. */
final class Pins {
    private static final Release NOTHING = new Release(Update.of("", 0, List.of()), Set.of());

    /** The oldest first, each with the most that it lets the View release. */
    private final Map<Pin, Release> open = new LinkedHashMap<>();

    /** The arguments of {@link Watcher#release}, less the open picks. */
    record Release(Update seen, Set<String> kept) {}

    void add(Pin pin) {
        open.put(pin, NOTHING);
    }

    void remove(Pin pin) {
        open.remove(pin);
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    /** A new watcher numbers its updates afresh. */
    void forgetUpdates() {
        open.replaceAll((pin, release) -> NOTHING);
    }

    /** What may be released, if {@code latest} may be without pins. A pin of the list that is still shown holds nothing back. */
    Release limit(Release latest, Update shown) {
        open.replaceAll((pin, release) -> pin.list().equals(shown) ? latest : release);
        return open.isEmpty() ? latest : open.values().iterator().next();
    }
}
