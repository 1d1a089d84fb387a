package dev.muster.discovery.internal.registry;

import dev.muster.discovery.Registrar;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Tells listeners when a registry has restarted or been replaced. */
public final class RestartListeners {
    private final Set<Listening> listeners = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Object> last = new AtomicReference<>();

    private final class Listening implements Registrar.Subscription {
        private final Runnable listener;

        Listening(Runnable listener) {
            this.listener = listener;
        }

        @Override
        public void close() {
            listeners.remove(this);
        }
    }

    public Registrar.Subscription listen(Runnable listener) {
        Listening listening = new Listening(listener);
        listeners.add(listening);
        return listening;
    }

    /** {@code identity} is whatever changes with a restart. The listeners run on a thread of their own. */
    public void saw(Object identity) {
        Object before = last.getAndSet(identity);
        if (before != null && !before.equals(identity)) {
            Tasks.start(
                    "muster-restart",
                    () -> listeners.forEach(listening -> Tasks.notify(Runnable::run, listening.listener)));
        }
    }
}
