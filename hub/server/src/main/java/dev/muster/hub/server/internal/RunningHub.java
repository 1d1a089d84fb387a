package dev.muster.hub.server.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.concurrent.TimedCalls;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts a hub in order, and stops it in order. */
public final class RunningHub {
    private static final Logger LOG = LoggerFactory.getLogger(RunningHub.class);

    /** The status with which a JVM exits by {@code -XX:+ExitOnOutOfMemoryError}. */
    private static final int OUT_OF_MEMORY_STATUS = 3;

    private final ListenerConfigs listeners;
    private final HubStore store;
    private final HubAssembly parts;
    private final Duration stepTimeout;
    private final Duration shutdownTimeout;
    private final AtomicBoolean stopping = new AtomicBoolean();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile boolean haltsOnOutOfMemory;

    private interface StopStep {
        void run() throws Exception;
    }

    RunningHub(CheckedOptions options, HubStore store) {
        this.store = store;
        listeners = options.listeners();
        stepTimeout = options.settings().get(Setting.STEP_TIMEOUT);
        shutdownTimeout = options.settings().get(Setting.SHUTDOWN_TIMEOUT);
        parts = new HubAssembly(options, store, this::fenced, this::outOfMemory);
    }

    /** @param abandoned whether to stop waiting for the store to load */
    void startOrUndo(BooleanSupplier abandoned) throws InterruptedException {
        try {
            parts.http.bind();
            if (store instanceof ReplicatedStore replicated) {
                parts.http.serveWhileStarting(parts.startingRoutes(), replicated::othersMayServe);
                parts.replay(replicated);
            }
            awaitStore(abandoned);
            parts.node.start();
            awaitStore(abandoned);
            parts.extensions.start(parts::contextFor);
            HubAssembly.RouteTable routes = parts.routes();
            // Attaching cannot be undone, so it comes after all that can fail: the store may then go to another hub.
            parts.followStore();
            parts.reaper.start();
            parts.prober.start();
            parts.frontends.serve();
            parts.http.serve(routes.open(), routes.control());
        } catch (RuntimeException | Error | InterruptedException failure) {
            stopEach(
                    () -> parts.background.stop(shutdownTimeout),
                    () -> parts.extensions.shutdown(shutdownTimeout),
                    parts.node::unpin,
                    () -> parts.node.stop(shutdownTimeout),
                    parts.frontends::stop,
                    () -> parts.http.close(shutdownTimeout));
            throw failure;
        }
    }

    /** A member waits for its cluster, which it may lose again while its node starts. */
    private void awaitStore(BooleanSupplier abandoned) throws InterruptedException {
        while (store instanceof ReplicatedStore replicated && !replicated.awaitLoaded(Duration.ofMillis(100))) {
            if (abandoned.getAsBoolean()) {
                throw new InterruptedException();
            }
        }
    }

    public UUID id() {
        return parts.id();
    }

    public InetSocketAddress publicAddress() {
        return parts.http.publicAddress();
    }

    public InetSocketAddress controlAddress() {
        return parts.http.controlAddress();
    }

    public Map<String, InetSocketAddress> frontendAddresses() {
        return parts.frontends.addresses();
    }

    /** A URI has one host and one scheme for both ports. Where they differ it names the control port, which has all routes. */
    public String uri() {
        ListenerConfig open = listeners.open();
        ListenerConfig control = listeners.control();
        InetSocketAddress address = open.address().equals(control.address()) && open.isTls() == control.isTls()
                ? publicAddress()
                : controlAddress();
        return "hub://" + local(address) + (control.isTls() ? "?tls=true" : "");
    }

    public URI publicUrl() {
        return url(listeners.open(), publicAddress());
    }

    public URI controlUrl() {
        return url(listeners.control(), controlAddress());
    }

    private static URI url(ListenerConfig listener, InetSocketAddress address) {
        return URI.create((listener.isTls() ? "https://" : "http://") + local(address));
    }

    private static String local(InetSocketAddress address) {
        InetAddress bound = address.getAddress();
        return Hosts.address(
                (bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound).getHostAddress(),
                address.getPort());
    }

    public Optional<PeerInfo> node() {
        return parts.node.running().map(Node::peerInfo);
    }

    private void fenced() {
        if (!stopping.get()) {
            LOG.error("This hub no longer holds its store, so it stops");
            beginShutdown();
        }
    }

    public void haltOnOutOfMemory() {
        haltsOnOutOfMemory = true;
    }

    /** Any thread may have died of it, or left a change half made, so the hub must not go on holding its ports. */
    private void outOfMemory(OutOfMemoryError error) {
        try {
            LOG.error("The hub has run out of memory, so it stops", error);
        } catch (OutOfMemoryError again) {
            // Stopping matters more than saying so.
        }
        if (haltsOnOutOfMemory) {
            Runtime.getRuntime().halt(OUT_OF_MEMORY_STATUS);
        }
        beginShutdown();
    }

    public void beginShutdown() {
        parts.locks.close();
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
                parts::handOver,
                () -> exclusive.set(parts.locks.awaitIdle(Deadline.longer(longestChange(), shutdownTimeout))),
                () -> parts.background.stop(shutdownTimeout),
                parts.prober::stop,
                () -> parts.reaper.stop(shutdownTimeout),
                () -> parts.checker.tick(false),
                () -> deliverRemovals(exclusive.get()),
                () -> parts.extensions.shutdown(shutdownTimeout),
                parts::endWithdrawals,
                parts.frontends::stop,
                parts.http.streams()::endAll,
                () -> parts.http.close(shutdownTimeout),
                parts.node::unpin,
                () -> TimedCalls.call(shutdownTimeout, Executors.callable(store::close)),
                () -> parts.node.stop(shutdownTimeout));
        stopped.countDown();
    }

    /** A prepare and an onRegistered for each extension, then a write, a read-back and a remove. */
    private Duration longestChange() {
        return stepTimeout.multipliedBy(2L * parts.extensions.inStartOrder().size() + 3);
    }

    private void deliverRemovals(boolean exclusive) throws ExecutionException, TimeoutException {
        if (exclusive) {
            TimedCalls.call(shutdownTimeout, Executors.callable(parts.removals::deliverAllPending));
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
