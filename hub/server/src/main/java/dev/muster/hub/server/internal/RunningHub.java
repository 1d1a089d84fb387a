package dev.muster.hub.server.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.config.Bind;
import dev.muster.hub.server.internal.config.Binds;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.directory.Withdrawals;
import dev.muster.hub.server.internal.extension.BackgroundWork;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.extension.Steps;
import dev.muster.hub.server.internal.http.Listeners;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.node.Prober;
import dev.muster.hub.server.internal.observe.Journal;
import dev.muster.hub.server.internal.registration.Authority;
import dev.muster.hub.server.internal.registration.BoundedStore;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.ChangeLocks;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.internal.registration.Removals;
import dev.muster.hub.server.internal.routes.RouteTable;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a hub together, starts it in order, and stops it in order. */
public final class RunningHub {
    private static final Logger LOG = LoggerFactory.getLogger(RunningHub.class);

    private final Settings settings;
    private final Binds binds;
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

    RunningHub(Plan plan, HubStore store) {
        this.store = store;
        settings = plan.settings();
        binds = plan.binds();
        Duration stepTimeout = settings.duration(Setting.STEP_TIMEOUT_MS);
        Extensions extensions = new Extensions(plan.extensions(), stepTimeout);
        shutdownTimeout = settings.duration(Setting.SHUTDOWN_TIMEOUT_MS);

        Authority authority = new Authority(store);
        ChangeLocks locks = new ChangeLocks(extensions.areAllPerOwner());
        UUID id = UUID.randomUUID();
        BoundedStore bounded = new BoundedStore(store, stepTimeout);
        HubNode node = new HubNode(id, settings, plan.nodeTransports(), store, bounded);
        Capacity capacity = new Capacity(store, node, settings);
        Directory directory = new Directory(store.generation(), store.firstRevision(), capacity::replaced);
        Journal journal = new Journal();
        Removals removals = new Removals(authority, locks, extensions, directory, node, bounded, journal);
        parts = new Registrations.Parts(
                id,
                bounded,
                authority,
                locks,
                extensions,
                directory,
                removals,
                new Withdrawals(),
                journal,
                node,
                capacity);
        clock = new ServingClock(plan.clock());
        sessions = new Sessions(parts.id(), directory, parts.withdrawals(), settings, clock);
        listeners = new Listeners(settings, binds, plan.access());
        reaper = new Reaper(
                settings, clock, store, sessions, listeners.streams(), new Rush(authority::returns), this::fenced);
        prober = new Prober(parts, store, settings, clock);
    }

    void startOrUndo() throws InterruptedException {
        try {
            listeners.bind();
            parts.node().start();
            parts.extensions().start(extension -> new ExtensionContext(extension, parts, store, work));
            Registrations registrations = new Registrations(parts, settings);
            RouteTable routes = RouteTable.collect(parts, registrations, sessions, store, listeners, settings);
            // Attaching cannot be undone, so it comes after all that can fail: the store may then go to another hub.
            store.attach(parts.removals()::heard, clock).forEach(registrations::restore);
            reaper.start();
            prober.start();
            listeners.serve(routes.open(), routes.control());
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

    /** A URI has one host and one scheme for both ports. Where they differ it names the control port, which has all routes. */
    public String uri() {
        Bind open = binds.open();
        Bind control = binds.control();
        InetSocketAddress address = open.address().equals(control.address()) && open.isTls() == control.isTls()
                ? publicAddress()
                : controlAddress();
        return "hub://" + local(address) + (control.isTls() ? "?tls=true" : "");
    }

    public URI publicUrl() {
        return url(binds.open(), publicAddress());
    }

    public URI controlUrl() {
        return url(binds.control(), controlAddress());
    }

    private static URI url(Bind bind, InetSocketAddress address) {
        return URI.create((bind.isTls() ? "https://" : "http://") + local(address));
    }

    private static String local(InetSocketAddress address) {
        InetAddress bound = address.getAddress();
        return Hosts.address(
                (bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound).getHostAddress(),
                address.getPort());
    }

    public Optional<PeerInfo> node() {
        return parts.node().running().map(Node::peerInfo);
    }

    private void fenced() {
        if (!stopping.get()) {
            LOG.error("This hub no longer holds its store, so it stops");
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
