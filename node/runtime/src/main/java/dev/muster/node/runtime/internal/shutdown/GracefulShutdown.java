package dev.muster.node.runtime.internal.shutdown;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.ShutdownReport;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.dispatch.Admission;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.runtime.internal.rendezvous.Rdma;
import dev.muster.node.runtime.internal.rendezvous.Staging;
import dev.muster.node.runtime.internal.service.Services;
import dev.muster.node.runtime.internal.stream.NodeStreams;
import dev.muster.node.runtime.internal.transport.ParallelShutdown;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's shutdown. It runs once, on a thread of its own, and every caller waits for that one run. */
public final class GracefulShutdown {
    private static final Logger LOG = LoggerFactory.getLogger(GracefulShutdown.class);
    private static final Duration LONGEST_WITHDRAWAL = Duration.ofSeconds(10);

    private final Services services;
    private final Admission admission;
    private final SendDrain sendDrain;
    private final FrozenPeerDetector frozenPeers;
    private final PeerTable peers;
    private final NodeStreams streams;
    private final Staging staging;
    private final AdmissionGate transfers;
    private final AdmissionGate outbound;
    private final ParallelShutdown.Hook stopTransports;
    private final AtomicBoolean begun = new AtomicBoolean();
    private final CompletableFuture<ShutdownReport> report = new CompletableFuture<>();

    private record Report(
            Map<String, Withdrawal> withdrawals,
            long finished,
            long refused,
            long lostSends,
            Map<String, Integer> abandoned,
            int cutStreams,
            int unpulledPayloads,
            long unreleasedBytes,
            List<WorkerId> silentPeers,
            List<WorkerId> frozenAndNamed)
            implements ShutdownReport {
        @Override
        public String toString() {
            return "finished " + finished + ", refused " + refused + ", abandoned "
                    + (abandoned.isEmpty() ? "0" : abandoned)
                    + (lostSends == 0 ? "" : ", sends lost " + lostSends)
                    + (cutStreams == 0 ? "" : ", streams cut " + cutStreams)
                    + (unpulledPayloads == 0 ? "" : ", payloads not pulled " + unpulledPayloads)
                    + (unreleasedBytes == 0 ? "" : ", registered bytes not released " + unreleasedBytes)
                    + (silentPeers.isEmpty() ? "" : ", no goodbye from " + silentPeers)
                    + (frozenAndNamed.isEmpty() ? "" : ", frozen and named by a withdrawal " + frozenAndNamed)
                    + withdrawals.entrySet().stream()
                            .map(left -> "; left " + left.getKey() + ", " + left.getValue())
                            .collect(Collectors.joining());
        }
    }

    public GracefulShutdown(
            Services services,
            Admission admission,
            SendDrain sendDrain,
            FrozenPeerDetector frozenPeers,
            PeerTable peers,
            NodeStreams streams,
            Staging staging,
            AdmissionGate transfers,
            AdmissionGate outbound,
            ParallelShutdown.Hook stopTransports) {
        this.services = services;
        this.admission = admission;
        this.sendDrain = sendDrain;
        this.frozenPeers = frozenPeers;
        this.peers = peers;
        this.streams = streams;
        this.staging = staging;
        this.transfers = transfers;
        this.outbound = outbound;
        this.stopTransports = stopTransports;
    }

    public ShutdownReport run(Duration budget, boolean awaitsTransfers) throws InterruptedException {
        if (begun.compareAndSet(false, true)) {
            ParallelShutdown.startOrRun("muster-shutdown", () -> {
                try {
                    report.complete(runSteps(budget, awaitsTransfers));
                } catch (Throwable failure) {
                    report.completeExceptionally(failure);
                }
            });
        }
        if (Thread.currentThread() instanceof IoThread && !report.isDone()) {
            throw new IllegalStateException(
                    "the shutdown has begun, but an inline handler or a future's callback cannot wait for it");
        }
        try {
            return report.get();
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new IllegalStateException(Text.describe(cause), cause);
        }
    }

    private ShutdownReport runSteps(Duration budget, boolean awaitsTransfers) throws InterruptedException {
        Deadline deadline = Deadline.after(budget);
        boolean hasNoBudget = budget.equals(Deadline.FOREVER);

        try {
            Map<String, Withdrawal> withdrawals = withdraw(
                    Deadline.shorter(LONGEST_WITHDRAWAL, budget.multipliedBy(2).dividedBy(5)));
            sendDrain.begin();
            // A peer's read of this node's memory is never counted as in flight, so it is waited for first.
            Optional<Rdma> rdma = staging.rdma();
            if (rdma.isPresent()) {
                Futures.awaitDone(rdma.get().sweep(), hasNoBudget ? Rdma.LONGEST_SWEEP : deadline.remaining());
            }
            sendDrain.await(deadline);
            frozenPeers.awaitIdle(admission.gate(), deadline);
            frozenPeers.awaitIdle(admission.countExemptApart(), deadline);
            // A stream's producer or reader may make calls, and a call may open a stream.
            Deadline transfersDeadline = awaitsTransfers ? deadline : Deadline.after(Duration.ZERO);
            Futures.awaitDone(transfers.whenIdle(), transfersDeadline.remaining());
            outbound.beginDrain();
            Futures.awaitDone(outbound.whenIdle(), deadline.remaining());
            Futures.awaitDone(transfers.whenIdle(), transfersDeadline.remaining());
            int cutStreams = streams.close();
            Set<Peer> silent = new LinkedHashSet<>(
                    sendDrain.sayGoodbye(hasNoBudget ? Deadline.after(SendDrain.LONGEST_GOODBYE) : deadline));
            // Exempt requests kept coming meanwhile.
            for (AdmissionGate late : admission.lateGates()) {
                frozenPeers.awaitIdle(late, deadline);
            }
            frozenPeers.awaitIdle(admission.gate(), deadline);
            peers.all().stream().filter(peer -> peer.replies.isAbandoned()).forEach(silent::add);
            Map<String, Integer> abandoned = admission.close();
            long finished = admission.finishedInDrain();
            sendDrain.readRest(silent);
            List<Peer> frozen = silent.stream().filter(frozenPeers::isFrozen).toList();
            frozen.forEach(Peer::cutOff);
            int unpulled = staging.close();
            outbound.close();
            stopTransports.run();
            long unreleased = rdma.map(Rdma::releaseRemaining).orElse(0L);
            ShutdownReport result = new Report(
                    withdrawals,
                    finished,
                    admission.refusedInDrain(),
                    admission.lostSends(),
                    abandoned,
                    cutStreams,
                    unpulled,
                    unreleased,
                    silent.stream().map(peer -> peer.worker).toList(),
                    frozen.stream()
                            .filter(frozenPeers::isNamed)
                            .map(peer -> peer.worker)
                            .toList());
            if (!abandoned.isEmpty() || (awaitsTransfers && cutStreams + unpulled > 0)) {
                LOG.warn("The node shut down at its deadline: {}", result);
            } else if (result.lostSends() > 0) {
                LOG.warn("The node lost sends as it shut down: {}", result);
            }
            return result;
        } finally {
            services.leave();
        }
    }

    private Map<String, Withdrawal> withdraw(Duration timeout) throws InterruptedException {
        CompletableFuture<Map<String, Withdrawal>> leaving = services.withdraw(timeout);
        frozenPeers.pingCallersUntil(leaving);
        Map<String, Withdrawal> withdrawals = leaving.join();
        frozenPeers.suspect(withdrawals.values().stream()
                .flatMap(withdrawal -> withdrawal.waitingFor().stream())
                .toList());
        return withdrawals;
    }
}
