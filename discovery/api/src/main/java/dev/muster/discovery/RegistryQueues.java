package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.TaskQueue;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Where the Holds and Views of one registry do their work. Each kind of work has threads of its own, so the renewal of a
 * live lease waits only for the calls of other live leases, and a registry that hangs holds up no other.
 */
final class RegistryQueues {
    private static final Map<Object, RegistryQueues> BY_REGISTRY = new WeakHashMap<>();

    final TaskQueue renewals = new TaskQueue("muster-renew", 64);
    final TaskQueue registrations = new TaskQueue("muster-register", 32);

    // These wait for the application's code or its callers, so their limits leave room for many that block.
    final TaskQueue holdSteps = new TaskQueue("muster-hold", 1024);
    final TaskQueue viewSteps = new TaskQueue("muster-view", 1024);
    final TaskQueue readinessChecks = new TaskQueue("muster-readiness", 1024);
    final TaskQueue withdrawals = new TaskQueue("muster-withdraw", 1024);

    static synchronized RegistryQueues of(Object registry) {
        return BY_REGISTRY.computeIfAbsent(registry, absent -> new RegistryQueues());
    }
}
