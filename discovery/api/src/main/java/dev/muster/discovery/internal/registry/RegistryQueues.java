package dev.muster.discovery.internal.registry;

import dev.muster.discovery.internal.concurrent.TaskQueue;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the Holds and Views of one registry do their work. Each kind of work has threads of its own, so the renewal of a
 * live lease waits only for the calls of other live leases, and a registry that hangs holds up no other.
 */
public final class RegistryQueues {
    private static final int MAX_REGISTRATIONS = 32;
    private static final Map<Key, RegistryQueues> BY_REGISTRY = new HashMap<>();
    private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

    public final TaskQueue renewals = new TaskQueue("muster-renew", 64);
    public final RenewalBatcher batches = new RenewalBatcher();
    public final TaskQueue registrations;

    // These wait for the application's code or its callers, so their limits leave room for many that block.
    public final TaskQueue holdSteps = new TaskQueue("muster-hold", 1024);
    public final TaskQueue viewSteps = new TaskQueue("muster-view", 1024);
    public final TaskQueue readinessChecks = new TaskQueue("muster-readiness", 1024);
    public final TaskQueue withdrawals = new TaskQueue("muster-withdraw", 1024);

    private RegistryQueues(TaskQueue registrations) {
        this.registrations = registrations;
    }

    public static RegistryQueues of(Object registry) {
        return of(registry, () -> new TaskQueue("muster-register", MAX_REGISTRATIONS));
    }

    /**
     * Has a new registry's lapsed Holds take their threads from a source that other clients of the same server use too. Those all
     * lapse together, and would otherwise each hold a thread while they wait for their turn.
     */
    public static void create(Object registry, Executor registrationThreads) {
        var unused = of(registry, () -> new TaskQueue(registrationThreads, MAX_REGISTRATIONS));
    }

    private static synchronized RegistryQueues of(Object registry, Supplier<TaskQueue> registrations) {
        for (Reference<?> gone = COLLECTED.poll(); gone != null; gone = COLLECTED.poll()) {
            if (gone instanceof Key key) {
                BY_REGISTRY.remove(key);
            }
        }
        return BY_REGISTRY.computeIfAbsent(new Key(registry), absent -> new RegistryQueues(registrations.get()));
    }

    /** Goes by identity. A registry may be the application's proxy, whose {@code hashCode} must not run under the lock. */
    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object registry) {
            super(registry, COLLECTED);
            hash = System.identityHashCode(registry);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Object registry = get();
            return this == other || (registry != null && other instanceof Key key && key.refersTo(registry));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
