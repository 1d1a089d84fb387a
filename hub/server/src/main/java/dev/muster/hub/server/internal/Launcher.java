package dev.muster.hub.server.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.StoreSetting;
import dev.muster.hub.server.internal.node.OwnEntryRefused;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.StoreProvider;
import java.time.Duration;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a hub: checks its options, opens its store, and starts it. */
public final class Launcher {
    private static final Logger LOG = LoggerFactory.getLogger(Launcher.class);
    private static final Duration BETWEEN_STARTS = Duration.ofSeconds(1);

    private Launcher() {}

    public static RunningHub start(HubOptions options) {
        try {
            CheckedOptions checked = options.check();
            HubStore given = options.store();
            if (given != null) {
                return start(checked, given, () -> {});
            }
            return openAndStart(checked);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new HubStartException("interrupted while the hub was starting", e);
        } catch (ExecutionException | RuntimeException e) {
            Throwable cause = e instanceof ExecutionException ? requireNonNullElse(e.getCause(), e) : e;
            throw cause instanceof MalformedException || cause instanceof HubStartException
                    ? (RuntimeException) cause
                    : new HubStartException("the hub failed to start: " + Text.describe(cause), cause);
        }
    }

    /** A standby whose store stumbles just as it takes over gives the store back, and waits again. */
    private static RunningHub openAndStart(CheckedOptions checked) throws InterruptedException, ExecutionException {
        while (true) {
            HubStore opened = open(checked);
            try {
                return start(checked, opened, opened::close);
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof OwnEntryRefused refused)
                        || !checked.settings().get(Setting.STANDBY)) {
                    throw e;
                }
                LOG.warn("Standing by again: {}", Text.describe(refused));
                Thread.sleep(BETWEEN_STARTS);
            }
        }
    }

    private static HubStore open(CheckedOptions checked) throws InterruptedException {
        return switch (checked.settings().store()) {
            case StoreSetting.Memory() -> new MemoryStore();
            case StoreSetting.Disk() ->
                ServiceLoader.load(ReplicatedStore.Provider.class)
                        .findFirst()
                        .orElseThrow(
                                () -> new MalformedException("the disk store needs muster-hub-raft on the class path"))
                        .open(checked.disk().orElseThrow());
            case StoreSetting.Remote(RegistryUri uri) -> open(uri, checked.settings());
        };
    }

    private static HubStore open(RegistryUri uri, Settings settings) throws InterruptedException {
        SortedSet<String> known = new TreeSet<>(Set.of("memory"));
        for (StoreProvider provider : ServiceLoader.load(StoreProvider.class)) {
            if (provider.scheme().equals(uri.scheme())) {
                return provider.open(uri, settings.get(Setting.STANDBY));
            }
            known.add(provider.scheme());
        }
        throw new MalformedException("no store for the scheme " + Text.quote(uri.scheme()) + ": use one of " + known
                + ", or add that store's module to the class path");
    }

    /** The start has a thread of its own, so that an interrupt cannot leave it half done. */
    private static RunningHub start(CheckedOptions checked, HubStore store, Runnable onFailure)
            throws InterruptedException, ExecutionException {
        CompletableFuture<RunningHub> started = new CompletableFuture<>();
        Thread.ofPlatform().daemon().name("muster-hub-start").start(() -> {
            try {
                RunningHub hub = new RunningHub(checked, store);
                hub.startOrUndo(started::isCancelled);
                if (!started.complete(hub)) {
                    hub.beginShutdown();
                }
            } catch (Throwable failure) {
                Tasks.notify(Runnable::run, onFailure);
                started.completeExceptionally(failure);
            }
        });
        try {
            return started.get();
        } catch (InterruptedException e) {
            if (!started.cancel(false) && started.state() == Future.State.SUCCESS) {
                started.resultNow().beginShutdown();
            }
            throw e;
        }
    }
}
