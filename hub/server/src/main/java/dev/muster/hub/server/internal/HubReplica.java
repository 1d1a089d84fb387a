package dev.muster.hub.server.internal;

import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.checks.Checker;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.history.RegistrationCounts;
import dev.muster.hub.server.internal.history.RegistrationEvents;
import dev.muster.hub.server.internal.operating.RuleFormat;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.ForeignIndex;
import dev.muster.hub.server.internal.registration.Removals;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Hands what the store has applied to every part that follows it. Nothing else alters those parts. */
final class HubReplica implements Replica {
    private final Catalog catalog;
    private final Capacity capacity;
    private final CallerSessions sessions;
    private final History history;
    private final RegistrationCounts counts;
    private final Removals removals;
    private final ForeignIndex foreign;
    private final Checker checker;
    private volatile InstantSource time;
    private volatile boolean loading = true;
    private boolean restoring;

    /** The history is dated by {@code time}, unless a log {@linkplain #setTime says otherwise}. */
    HubReplica(
            Catalog catalog,
            Capacity capacity,
            CallerSessions sessions,
            History history,
            RegistrationCounts counts,
            Removals removals,
            ForeignIndex foreign,
            Checker checker,
            InstantSource time) {
        this.catalog = catalog;
        this.capacity = capacity;
        this.sessions = sessions;
        this.history = history;
        this.counts = counts;
        this.removals = removals;
        this.foreign = foreign;
        this.checker = checker;
        this.time = time;
    }

    /** Changes are news from now on. Those before were made before this hub started, so they are not counted or delivered again. */
    void loaded() {
        loading = false;
    }

    void changed(StoreChange change) {
        RegistrationEvents events = RegistrationEvents.of(change);
        if (!restoring) {
            events.ofEndpoints().forEach(this::note);
            catalog.apply(change);
            if (change instanceof StoreChange.RuleChanged(String key, String value)) {
                RuleFormat.readIfKnown(key, value).ifPresent(this::ruleChanged);
            }
        }
        foreign.apply(change);
        capacity.apply(change, catalog.serviceCount());
        if (!loading) {
            events.ofRegistrations().forEach(counts::add);
            removals.apply(change);
        }
    }

    private void ruleChanged(Rule rule) {
        catalog.applyRule(rule);
        checker.apply(rule);
    }

    @Override
    public void setTime(Instant stamped) {
        time = InstantSource.fixed(stamped);
    }

    @Override
    public void note(Event event) {
        history.add(time.millis(), event);
    }

    @Override
    public @Nullable Object apply(CallerEvent event, UUID hub, long nowNanos) {
        return sessions.apply(event, hub, nowNanos);
    }

    @Override
    public Image save() {
        return new Image(catalog.save(), sessions.save(), history.save());
    }

    @Override
    public void restore(Image image, List<StoreEntry> entries, Map<String, String> stored, Runnable load) {
        List<Rule> rules = stored.entrySet().stream()
                .flatMap(rule -> RuleFormat.readIfKnown(rule.getKey(), rule.getValue()).stream())
                .toList();
        catalog.restore(image.catalog(), entries, rules);
        checker.restore(rules);
        sessions.restore(image.callers());
        history.restore(image.history());
        restoring = true;
        load.run();
        restoring = false;
    }
}
