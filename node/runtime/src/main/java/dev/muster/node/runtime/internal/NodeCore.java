package dev.muster.node.runtime.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.node.CallException;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The parts of a node that know nothing of registries. */
public final class NodeCore {
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(20);
    private static final int SWEEPS_PER_PEER_CHECK = 50;

    private final InstanceId id = InstanceId.random();
    private final Transports transports;
    private final Limits limits;
    private final MonotonicClock clock;
    private final PeerTable peers;
    private final Calls calls = new Calls(id.workerId());
    private final Inbound inbound = new Inbound(this);

    /** Counts the application's calls, so that a shutdown can wait for them too. */
    private final AdmissionGate outbound = new AdmissionGate();

    private final Thread sweeper = new IoThread(this::sweep, "muster-deadlines");
    private volatile PeerInfo self = PeerInfo.of(id, WorkerAddress.EMPTY);

    public NodeCore(
            Transports transports,
            @Nullable Function<WorkerId, Optional<PeerInfo>> lookup,
            Limits limits,
            MonotonicClock clock) {
        this.transports = transports;
        this.limits = limits;
        this.clock = clock;
        this.peers = new PeerTable(this, lookup);
    }

    public void start() {
        Greetings.install(this);
        self = PeerInfo.of(id, transports.start(this::received));
        sweeper.start();
    }

    private void received(Frame frame, Transport.Source source) {
        if (frame.type() == Frame.Type.MESSAGE) {
            inbound.received(frame, source);
        } else {
            calls.received(frame, source);
        }
    }

    /**
     * Sends a request to one peer.
     *
     * @param mayWait whether to wait for room in the peer's queue
     * @throws CallException if there is none
     */
    Call send(Peer peer, Envelope envelope, boolean mayWait) {
        try {
            if (!peer.budget.tryTake(envelope.size())
                    && !(mayWait && peer.budget.take(envelope.size(), envelope.deadline))) {
                throw envelope.failure(
                        CallException.Outcome.NOT_RUN, peer, "the queue to it is at this node's maxQueuedBytes", null);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw envelope.failure(
                    CallException.Outcome.NOT_RUN, peer, "interrupted while the queue to it was full", e);
        }
        Call call = calls.open(peer, envelope);
        if (outbound.isClosed()) {
            call.failed(new IOException("this node has shut down"));
        } else {
            peer.submit(call);
        }
        return call;
    }

    private void sweep() {
        try {
            for (long sweeps = 1; ; sweeps++) {
                Thread.sleep(SWEEP_INTERVAL);
                calls.sweep();
                if (sweeps % SWEEPS_PER_PEER_CHECK == 0) {
                    peers.tidy();
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    void tearDown() throws InterruptedException {
        outbound.close();
        try {
            transports.shutdown();
        } finally {
            sweeper.interrupt();
            calls.giveUpAll("this node has shut down");
        }
    }

    InstanceId id() {
        return id;
    }

    public PeerInfo self() {
        return self;
    }

    public Transports transports() {
        return transports;
    }

    public PeerTable peers() {
        return peers;
    }

    public Inbound inbound() {
        return inbound;
    }

    AdmissionGate outbound() {
        return outbound;
    }

    Calls calls() {
        return calls;
    }

    Limits limits() {
        return limits;
    }

    MonotonicClock clock() {
        return clock;
    }
}
