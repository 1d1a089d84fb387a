package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.TaskQueue;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the Holds and Views of one registry do their work. Each kind of work has threads of its own, so the renewal of a
 * live lease waits only for the calls of other live leases, and a registry that hangs holds up no other.
 */
final class RegistryQueues {
    private static final Map<Key, RegistryQueues> BY_REGISTRY = new HashMap<>();
    private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

    final TaskQueue renewals = new TaskQueue("muster-renew", 64);
    final TaskQueue registrations = new TaskQueue("muster-register", 32);

    // These wait for the application's code or its callers, so their limits leave room for many that block.
    final TaskQueue holdSteps = new TaskQueue("muster-hold", 1024);
    final TaskQueue viewSteps = new TaskQueue("muster-view", 1024);
    final TaskQueue readinessChecks = new TaskQueue("muster-readiness", 1024);
    final TaskQueue withdrawals = new TaskQueue("muster-withdraw", 1024);

    static synchronized RegistryQueues of(Object registry) {
        for (Reference<?> gone = COLLECTED.poll(); gone != null; gone = COLLECTED.poll()) {
            if (gone instanceof Key key) {
                BY_REGISTRY.remove(key);
            }
        }
        return BY_REGISTRY.computeIfAbsent(new Key(registry), absent -> new RegistryQueues());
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
