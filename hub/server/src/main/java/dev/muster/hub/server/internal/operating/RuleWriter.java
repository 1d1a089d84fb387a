package dev.muster.hub.server.internal.operating;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.WriteResult;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes one rule at a time, from its latest value. Each call blocks for a bounded time, and fails with the {@link HubException} to answer. */
public final class RuleWriter {
    /** This has a name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Operators");

    private static final int MAX_TRIES = 64;
    private static final int MAX_RULE_BYTES = 256 * 1024;

    private final TimedStore store;
    private final Capacity capacity;

    /** A rule's next value, and what the history is to say of it. */
    record Edit(Rule rule, List<Event> events) {
        Edit(Rule rule, Event event) {
            this(rule, List.of(event));
        }
    }

    public RuleWriter(TimedStore store, Capacity capacity) {
        this.store = store;
        this.capacity = capacity;
    }

    /**
     * Has {@code edit} make the rule's next value from its present one, again if another hub gets in between.
     *
     * @param absent the rule as it is when there is none, which says which one is meant
     */
    <R extends Rule> void update(R absent, Function<R, Edit> edit) {
        String key = RuleFormat.key(absent);
        store.checkLive();
        store.catchUp();
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            String before = store.rule(key);
            Edit next = edit.apply(read(absent, before));
            if (write(key, before, next)) {
                next.events.forEach(RuleWriter::log);
                return;
            }
        }
        throw new HubException(ErrorCode.BUSY, "the rule keeps changing: try again");
    }

    @SuppressWarnings("unchecked") // A key says of which kind its rule is.
    private static <R extends Rule> R read(R absent, @Nullable String value) {
        try {
            return (R) RuleFormat.read(RuleFormat.key(absent), value);
        } catch (MalformedException e) {
            throw new HubException(
                    ErrorCode.CONFLICT,
                    "this hub cannot read the stored rule, and leaves it as it is: " + Text.describe(e));
        }
    }

    private boolean write(String key, @Nullable String before, Edit edit) {
        String after = RuleFormat.write(edit.rule);
        if (after != null && after.getBytes(UTF_8).length > MAX_RULE_BYTES) {
            throw new HubException(
                            ErrorCode.BAD_REQUEST,
                            "a namespace's cordons take up to 256 KiB: lift some, or match many with one")
                    .withReason(Wire.REASON_LIMIT);
        }
        try (var room = capacity.reserveRule(key, takesRoom(edit) ? after : before)) {
            WriteResult result = store.replaceRule(key, before, after, edit.events);
            if (result instanceof WriteResult.Indeterminate) {
                throw new HubException(ErrorCode.UNAVAILABLE, "the hub's store did not confirm the change: try again");
            }
            return result instanceof WriteResult.Applied;
        }
    }

    /** A cordon and a check's result are never refused for want of room: both are bounded, and are needed most in trouble. */
    private static boolean takesRoom(Edit edit) {
        return !(edit.rule instanceof Rule.Cordons) && edit.events.stream().anyMatch(event -> event.by() != null);
    }

    /** For what changes no rule. */
    void note(Event event) {
        store.note(event);
        log(event);
    }

    private static void log(Event event) {
        LOG.info(
                "{}",
                Text.escape(Stream.of(
                                event.kind().replace('_', ' '),
                                new ServiceKey(event.namespace(), requireNonNullElse(event.service(), "*")),
                                event.id(),
                                event.detail(),
                                event.by() == null ? null : "by " + event.by(),
                                event.reason())
                        .filter(Objects::nonNull)
                        .map(String::valueOf)
                        .collect(Collectors.joining(", "))));
    }
}
