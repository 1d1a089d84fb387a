package dev.muster.hub.server.internal.catalog;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Who set a rule, why, and when. */
public record Author(String name, @Nullable String reason, Instant time) {
    /** Such as "by ann: bad disk". */
    String describe() {
        return "by " + name + (reason == null ? "" : ": " + reason);
    }
}
