package dev.muster.hub.server.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.extension.BackgroundWork;
import dev.muster.hub.server.internal.extension.ExtensionGraph;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.extension.Steps;
import dev.muster.hub.server.internal.http.Listeners;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.node.Prober;
import dev.muster.hub.server.internal.registration.Authority;
import dev.muster.hub.server.internal.registration.BoundedStore;
import dev.muster.hub.server.internal.registration.ChangeLocks;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.internal.registration.Removals;
import dev.muster.hub.server.internal.routes.ExtensionRoutes;
import dev.muster.hub.server.internal.routes.HubRoutes;
import dev.muster.hub.server.internal.routes.InstanceRoutes;
import dev.muster.hub.server.internal.routes.ServiceRoutes;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a hub together, starts it in order, and stops it in order. */
public final class RunningHub {
    private static final Logger LOG = LoggerFactory.getLogger(RunningHub.class);

    private final Settings settings;
    private final @Nullable String token;
    private final HubStore store;
    private final Registrations.Parts parts;
    private final ServingClock clock;
    private final Sessions sessions;
    private final Reaper reaper;
    private final Prober prober;
    private final BackgroundWork work = new BackgroundWork();
    private final Listeners listeners;
    private final Duration shutdownTimeout;
    private final AtomicBoolean stopping = new AtomicBoolean();
    private final CountDownLatch stopped = new CountDownLatch(1);

    private interface StopStep {
        void run() throws Exception;
    }

    /** Checks the config and the graph before it takes anything that would need giving back. */
    private RunningHub(Blueprint blueprint) {
        settings = blueprint.settings();
        settings.check();
        token = blueprint.effectiveToken();
        Duration stepTimeout = settings.duration(Setting.STEP_TIMEOUT_MS);
        Extensions extensions = new Extensions(
                ExtensionGraph.startOrder(blueprint.bundles(), blueprint.extensions(), settings.bundles()),
                stepTimeout);
        shutdownTimeout = settings.duration(Setting.SHUTDOWN_TIMEOUT_MS);
        store = blueprint.store();
        Authority authority = new Authority(store);
        ChangeLocks locks = new ChangeLocks(extensions.areAllPerOwner());
        Directory directory = new Directory(store.generation());
        UUID id = UUID.randomUUID();
        BoundedStore bounded = new BoundedStore(store, stepTimeout);
        HubNode node = new HubNode(id, settings, store, bounded);
        Removals removals = new Removals(authority, locks, extensions, directory, node);
        parts = new Registrations.Parts(id, bounded, authority, locks, extensions, directory, removals, node);
        clock = new ServingClock(blueprint.clock());
        sessions = new Sessions(parts.id(), directory, settings, clock);
        reaper = new Reaper(settings, clock, store, sessions, this::fenced);
        prober = new Prober(parts, store, settings, clock);
        listeners = new Listeners(settings);
    }

    /** The start has a thread of its own, so that an interrupt cannot leave it half done. */
    public static RunningHub start(Blueprint blueprint) {
        CompletableFuture<RunningHub> started = new CompletableFuture<>();
        Thread.ofPlatform().daemon().name("muster-hub-start").start(() -> {
            try {
                RunningHub hub = new RunningHub(blueprint);
                hub.startOrUndo();
                if (!started.complete(hub)) {
                    hub.beginShutdown();
                }
            } catch (Throwable failure) {
                started.completeExceptionally(failure);
            }
        });
        try {
            return started.get();
        } catch (InterruptedException e) {
            if (!started.cancel(false) && started.state() == Future.State.SUCCESS) {
                started.resultNow().beginShutdown();
            }
            Thread.currentThread().interrupt();
            throw new HubStartException("interrupted while the hub was starting", e);
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw cause instanceof MalformedException || cause instanceof HubStartException
                    ? (RuntimeException) cause
                    : new HubStartException("the hub failed to start: " + Text.describe(cause), cause);
        }
    }

    private void startOrUndo() throws InterruptedException {
        try {
            listeners.bind();
            parts.node().start();
            parts.extensions().start(extension -> new ExtensionContext(extension, parts, store, work));
            Registrations registrations = new Registrations(parts, settings);
            ServiceRoutes services = new ServiceRoutes(parts, registrations, sessions, settings);
            List<Route> open = new ArrayList<>(services.onBoth());
            open.addAll(new HubRoutes(parts, store, settings, listeners).onBoth());
            List<Route> control =
                    new ArrayList<>(new InstanceRoutes(registrations, store, parts.node(), settings).onControl());
            control.addAll(open);
            control.addAll(services.onControl());
            open.addAll(ExtensionRoutes.collect(parts.extensions(), parts.authority(), Extension::publicRoutes));
            ExtensionRoutes.collect(parts.extensions(), parts.authority(), Extension::controlRoutes)
                    .forEach(route -> control.add(route.guarded()));
            // Attaching cannot be undone, so it comes after all that can fail: the store may then go to another hub.
            store.attach(parts.removals()::heard, clock).forEach(registrations::restore);
            reaper.start();
            prober.start();
            listeners.serve(open, control, token);
        } catch (RuntimeException | Error | InterruptedException failure) {
            stopEach(
                    () -> work.stop(shutdownTimeout),
                    () -> parts.extensions().shutdown(shutdownTimeout),
                    parts.node()::unpin,
                    () -> parts.node().stop(shutdownTimeout),
                    () -> listeners.close(shutdownTimeout));
            throw failure;
        }
    }

    public UUID id() {
        return parts.id();
    }

    public InetSocketAddress publicAddress() {
        return listeners.publicAddress();
    }

    public InetSocketAddress controlAddress() {
        return listeners.controlAddress();
    }

    public Optional<PeerInfo> node() {
        return parts.node().messenger().map(Messenger::peerInfo);
    }

    private void fenced() {
        if (!stopping.get()) {
            LOG.error("Another hub holds the store, so this one stops");
            beginShutdown();
        }
    }

    public void beginShutdown() {
        parts.locks().close();
        if (stopping.compareAndSet(false, true)) {
            Thread.ofPlatform().daemon().name("muster-hub-stop").start(this::stop);
        }
    }

    public boolean awaitStopped(Duration timeout) throws InterruptedException {
        return stopped.await(Deadline.shorter(timeout, Deadline.FOREVER).toNanos(), NANOSECONDS);
    }

    private void stop() {
        AtomicBoolean exclusive = new AtomicBoolean();
        stopEach(
                () -> exclusive.set(parts.locks().awaitIdle(Deadline.longer(longestChange(), shutdownTimeout))),
                () -> work.stop(shutdownTimeout),
                prober::stop,
                () -> reaper.stop(shutdownTimeout),
                () -> deliverRemovals(exclusive.get()),
                () -> parts.extensions().shutdown(shutdownTimeout),
                sessions::close,
                listeners.streams()::endAll,
                () -> listeners.close(shutdownTimeout),
                parts.node()::unpin,
                () -> Steps.call(shutdownTimeout, Executors.callable(store::close)),
                () -> parts.node().stop(shutdownTimeout));
        stopped.countDown();
    }

    /** A prepare and an onRegistered for each extension, then a write, a read-back and a remove. */
    private Duration longestChange() {
        return settings.duration(Setting.STEP_TIMEOUT_MS)
                .multipliedBy(2L * parts.extensions().inStartOrder().size() + 3);
    }

    private void deliverRemovals(boolean exclusive) throws ExecutionException, TimeoutException {
        if (exclusive) {
            Steps.call(shutdownTimeout, Executors.callable(parts.removals()::deliverAllPending));
        } else {
            LOG.warn("An extension's hook is blocking, so the hub stops without delivering its last removals");
        }
    }

    private static void stopEach(StopStep... steps) {
        for (StopStep step : steps) {
            try {
                step.run();
            } catch (Throwable failure) {
                LOG.error("A step of the hub's stop failed; the rest go on", failure);
            }
        }
    }
}
