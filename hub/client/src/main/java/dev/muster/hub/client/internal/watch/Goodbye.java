package dev.muster.hub.client.internal.watch;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.NoAnswerException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the hub that a caller is going, when its client closes or its JVM exits, so that withdrawals stop counting it. */
final class Goodbye {
    private static final Logger LOG = LoggerFactory.getLogger(Goodbye.class);
    private static final Duration TIMEOUT = Duration.ofMillis(1500);

    private final HubConnection hub;
    private final Thread exitHook;

    /** The hub that last greeted the session, and so may remember it. */
    private volatile @Nullable ServerAddress host;

    Goodbye(HubConnection hub, Runnable onExit) {
        this.hub = hub;
        this.exitHook = new Thread(null, onExit, "muster-exit", 0, false);
    }

    /** Returns false if the JVM is exiting already, in which case the hook will not run. */
    boolean installExitHook() {
        try {
            Runtime.getRuntime().addShutdownHook(exitHook);
            return true;
        } catch (IllegalStateException exiting) {
            return false;
        }
    }

    void isOwedTo(ServerAddress greeter) {
        host = greeter;
    }

    /** A missed goodbye costs minutes of unconfirmed withdrawals, so neither an interrupt nor a dead connection stops it. */
    void send(HubRequest request) {
        boolean interrupted = Thread.interrupted();
        try {
            if (!trySend(request)) {
                hub.reportSilence(null);
                trySend(request);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Until this has been sent, another closer sends it too, and the exit hook keeps the JVM from halting. */
    void sendLast(HubRequest request) {
        send(request);
        host = null;
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook has been started, and is harmless.
        }
    }

    /** Returns false if it went unanswered, and another connection might do better. */
    private boolean trySend(HubRequest request) {
        ServerAddress last = host;
        try {
            if (last != null && hub.isCluster()) {
                hub.send(request.within(TIMEOUT), answer -> answer);
            } else if (last != null) {
                hub.sendTo(last, request.within(TIMEOUT));
            }
            return true;
        } catch (RegistryException e) {
            LOG.debug("The hub did not take this caller's goodbye", e);
            return !NoAnswerException.mayHaveArrived(e);
        }
    }
}
