package dev.muster.discovery.internal.backend;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports each entry that a backend cannot read, once, so that the rest of its service can be listed without it. */
public final class UnreadableEntries {
    private static final Logger LOG = LoggerFactory.getLogger(UnreadableEntries.class);
    private static final int MAX_REMEMBERED = 4096;

    private final Set<String> reported = Collections.newSetFromMap(LruMaps.map(MAX_REMEMBERED));

    /** Empty if {@code reader} finds the entry malformed. */
    public <T> Optional<T> unless(String service, String entry, Supplier<T> reader) {
        try {
            return Optional.of(reader.get());
        } catch (IllegalArgumentException e) {
            String report = "The entry " + Text.quote(entry) + " of " + service + " is unreadable, and is left out: "
                    + Text.describe(e);
            if (reported.add(report)) {
                LOG.warn("{}", report);
            }
            return Optional.empty();
        }
    }
}
