package dev.muster.hub.server.internal.catalog;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The cordons and splits in force. One thread at a time changes them, and any may read. */
public final class Policies {
    private final Map<String, List<Cordon>> cordons = new ConcurrentHashMap<>();
    private final Map<ServiceKey, Split> splits = new ConcurrentHashMap<>();

    Policies() {}

    void set(Rule.Cordons rule) {
        cordons.compute(rule.namespace(), (namespace, before) -> rule.cordons().isEmpty() ? null : rule.cordons());
    }

    void set(Rule.OfSplit rule) {
        splits.compute(rule.service(), (service, before) -> rule.split());
    }

    void clear() {
        cordons.clear();
        splits.clear();
    }

    public boolean isEmpty() {
        return cordons.isEmpty() && splits.isEmpty();
    }

    /** By namespace, the oldest first. */
    public Map<String, List<Cordon>> cordons() {
        return Collections.unmodifiableMap(cordons);
    }

    public Map<ServiceKey, Split> splits() {
        return Collections.unmodifiableMap(splits);
    }

    Policy of(ServiceKey service) {
        return isEmpty()
                ? Policy.NONE
                : Policy.of(service, cordons.getOrDefault(service.namespace(), List.of()), splits.get(service));
    }
}
