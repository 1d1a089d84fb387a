package dev.muster.node.runtime.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.Events;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.Rendezvous;
import dev.muster.node.RendezvousException;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.event.NodeEvents;
import dev.muster.node.runtime.internal.rendezvous.LargeBodies;
import dev.muster.node.runtime.internal.rendezvous.NodeRendezvous;
import dev.muster.node.runtime.internal.rendezvous.Parcel;
import dev.muster.node.runtime.internal.rendezvous.Staging;
import dev.muster.node.runtime.internal.rendezvous.StagingHandlers;
import dev.muster.node.runtime.internal.stream.NodeStreams;
import dev.muster.node.runtime.internal.stream.StreamSettings;
import dev.muster.node.spi.Tracer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of a node that know nothing of registries. */
public final class NodeCore {
    private static final Logger LOG = LoggerFactory.getLogger(NodeCore.class);
    private static final Duration SWEEP_INTERVAL = Duration.ofMillis(20);
    private static final int SWEEPS_PER_STREAM_CHECK = 5;
    private static final int SWEEPS_PER_PEER_CHECK = 50;

    private final InstanceId id = InstanceId.random();
    private final Transports transports;
    private final Limits limits;
    private final MonotonicClock clock;
    private final PeerTable peers;
    private final Calls calls = new Calls(this);
    private final QuickWait quickWait = new QuickWait();
    private final Inbound inbound;
    private final SendDrain sendDrain = new SendDrain(this);
    private final SilenceDetector silence;
    private final @Nullable String callerName;

    /** Counts the application's calls and pulls, so that a shutdown can wait for them too. */
    private final AdmissionGate outbound = new AdmissionGate();

    private final AdmissionGate unfinished = new AdmissionGate();
    private final Wire wire = new Wire(this);
    private final NodeEvents events = new NodeEvents(wire);
    private final Tally tally = new Tally();
    private final Tracer tracer;
    private final Vigil vigil;
    private final Staging staging;
    private final LargeBodies largeBodies;
    private final NodeStreams streams;
    private final Thread sweeper = new IoThread(this::sweep, "muster-deadlines");
    private final List<Runnable> chores = new CopyOnWriteArrayList<>();
    private volatile PeerInfo self = PeerInfo.of(id, WorkerAddress.EMPTY);

    public NodeCore(
            Transports transports,
            @Nullable Function<WorkerId, Optional<PeerInfo>> lookup,
            @Nullable String callerName,
            Limits limits,
            StreamSettings streamSettings,
            Tracer tracer,
            MonotonicClock clock) {
        this.tracer = tracer;
        this.transports = transports;
        this.limits = limits;
        this.clock = clock;
        this.inbound = new Inbound(this, limits);
        this.peers = new PeerTable(this, lookup);
        this.callerName = callerName;
        this.vigil = new Vigil(this, streamSettings.heartbeat());
        this.staging = new Staging(wire, limits.stagedBytes(), transports.remoteMemory());
        this.silence = new SilenceDetector(peers, staging, clock);
        this.largeBodies = new LargeBodies(wire, staging);
        this.streams = new NodeStreams(wire, streamSettings, transports.forStreams());
    }

    public void start() {
        Greetings.install(this);
        sendDrain.install();
        StagingHandlers.install(wire, staging);
        events.install();
        streams.install();
        self = PeerInfo.of(id, transports.start(new Reception(inbound, calls, limits), streams::accept));
        sweeper.start();
    }

    /**
     * Sends a request to one peer.
     *
     * @param mayWait whether to wait for room in the peer's queue
     * @throws CallException if there is none
     */
    Call send(Peer peer, Envelope envelope, boolean mayWait) {
        Parcel staged = makeRoom(peer, envelope, mayWait);
        Call call = calls.open(peer, envelope, staged);
        if (outbound.isClosed()) {
            call.failed(new IOException("this node has shut down"));
        } else {
            peer.submit(call);
        }
        return call;
    }

    /** Takes room in the peer's queue, and stages the payload if it is large. */
    private @Nullable Parcel makeRoom(Peer peer, Envelope envelope, boolean mayWait) {
        long bytes = Call.queuedBytes(envelope);
        try {
            if (!peer.budget.tryTake(bytes) && !(mayWait && peer.budget.take(bytes, envelope.deadline))) {
                throw envelope.failure(
                        CallException.Outcome.NOT_RUN, peer, "the queue to it is at this node's maxQueuedBytes", null);
            }
            try {
                return envelope.payload.length > LargeBodies.MAX_INLINE_BYTES
                        ? largeBodies.stageRequest(envelope.payload, envelope.deadline, mayWait)
                        : null;
            } catch (RendezvousException | InterruptedException e) {
                peer.budget.release(bytes);
                throw e;
            }
        } catch (RendezvousException noRoom) {
            throw envelope.failure(CallException.Outcome.NOT_RUN, peer, Text.describe(noRoom), noRoom);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw envelope.failure(CallException.Outcome.NOT_RUN, peer, "interrupted while it waited for room", e);
        }
    }

    /** Has the sweeping thread run a task, which must not block. */
    void everySecond(Runnable chore) {
        chores.add(chore);
    }

    private void sweep() {
        try {
            for (long sweeps = 1; ; sweeps++) {
                Thread.sleep(SWEEP_INTERVAL);
                sweep(sweeps);
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** Every deadline depends on this thread, so it outlives what a transport or a full heap may throw. */
    private void sweep(long count) {
        try {
            calls.sweep();
            if (count % SWEEPS_PER_STREAM_CHECK == 0) {
                streams.sweep();
                vigil.sweep();
            }
            if (count % SWEEPS_PER_PEER_CHECK == 0) {
                staging.sweep();
                peers.tidy();
                chores.forEach(Runnable::run);
            }
        } catch (Throwable failure) {
            LOG.error("A check of the deadlines failed", failure);
        }
    }

    void tearDown() throws InterruptedException {
        outbound.close();
        // Before the transports, or a wait would blame its event's owner for the connection that this node closes.
        events.close();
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

    public NodeStreams streams() {
        return streams;
    }

    public Events events() {
        return events;
    }

    public Rendezvous rendezvous() {
        return new NodeRendezvous(wire, staging, outbound);
    }

    public Tally tally() {
        return tally;
    }

    Tracer tracer() {
        return tracer;
    }

    Staging staging() {
        return staging;
    }

    LargeBodies largeBodies() {
        return largeBodies;
    }

    SendDrain sendDrain() {
        return sendDrain;
    }

    SilenceDetector silence() {
        return silence;
    }

    /** This node's name in the hub's withdrawals. */
    Optional<String> callerName() {
        return Optional.ofNullable(callerName);
    }

    Vigil vigil() {
        return vigil;
    }

    AdmissionGate unfinished() {
        return unfinished;
    }

    AdmissionGate outbound() {
        return outbound;
    }

    QuickWait quickWait() {
        return quickWait;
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
