package dev.muster.node.runtime.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.ShutdownReport;
import dev.muster.node.runtime.internal.rendezvous.Rdma;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's shutdown. It runs once, on a thread of its own, and every caller waits for that one run. */
public final class Departure {
    private static final Logger LOG = LoggerFactory.getLogger(Departure.class);
    private static final Duration LONGEST_WITHDRAWAL = Duration.ofSeconds(10);

    /** For a shutdown with no budget, whose waits for other processes are still bounded. */
    private static final Duration LONGEST_GOODBYE = Duration.ofSeconds(30);

    private final NodeCore node;
    private final Services services;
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

    public Departure(NodeCore node, Services services) {
        this.node = node;
        this.services = services;
    }

    public ShutdownReport run(Duration budget, boolean awaitsUnfinished) throws InterruptedException {
        if (begun.compareAndSet(false, true)) {
            Teardown.startOrRun("muster-shutdown", () -> {
                try {
                    report.complete(depart(budget, awaitsUnfinished));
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

    private ShutdownReport depart(Duration budget, boolean awaitsUnfinished) throws InterruptedException {
        Deadline deadline = Deadline.after(budget);
        Inbound inbound = node.inbound();
        try {
            Map<String, Withdrawal> withdrawals = withdraw(
                    Deadline.shorter(LONGEST_WITHDRAWAL, budget.multipliedBy(2).dividedBy(5)));
            inbound.beginDrain();
            // A peer's read of this node's memory is never counted as in flight, so it is waited for first.
            Optional<Rdma> rdma = node.staging().rdma();
            if (rdma.isPresent()) {
                await(
                        rdma.get().sweep(),
                        budget.equals(Deadline.FOREVER) ? Deadline.after(Rdma.LONGEST_SWEEP) : deadline);
            }
            node.sendDrain().await(deadline);
            node.silence().awaitIdle(inbound.gate(), deadline);
            node.silence().awaitIdle(inbound.countExemptApart(), deadline);
            // A stream's producer or reader may make calls, and a call may open a stream.
            Deadline patience = awaitsUnfinished ? deadline : Deadline.after(Duration.ZERO);
            await(node.unfinished().whenIdle(), patience);
            node.outbound().beginDrain();
            await(node.outbound().whenIdle(), deadline);
            await(node.unfinished().whenIdle(), patience);
            int cutStreams = node.streams().close();
            Set<Peer> silent = new LinkedHashSet<>(
                    sayGoodbye(budget.equals(Deadline.FOREVER) ? Deadline.after(LONGEST_GOODBYE) : deadline));
            // Exempt requests kept coming meanwhile.
            for (AdmissionGate late : inbound.lateGates()) {
                node.silence().awaitIdle(late, deadline);
            }
            node.silence().awaitIdle(inbound.gate(), deadline);
            node.peers().all().stream()
                    .filter(peer -> peer.replies.isAbandoned())
                    .forEach(silent::add);
            Map<String, Integer> abandoned = inbound.close();
            long finished = inbound.finishedInDrain();
            node.sendDrain().readRest(silent);
            List<Peer> frozen = silent.stream().filter(node.silence()::isFrozen).toList();
            frozen.forEach(Peer::cutOff);
            int unpulled = node.staging().close();
            node.tearDown();
            long unreleased = rdma.map(Rdma::settle).orElse(0L);
            ShutdownReport result = new Report(
                    withdrawals,
                    finished,
                    inbound.refusedInDrain(),
                    inbound.lostSends(),
                    abandoned,
                    cutStreams,
                    unpulled,
                    unreleased,
                    silent.stream().map(peer -> peer.worker).toList(),
                    frozen.stream()
                            .filter(node.silence()::isNamed)
                            .map(peer -> peer.worker)
                            .toList());
            if (!abandoned.isEmpty() || (awaitsUnfinished && cutStreams + unpulled > 0)) {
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
        node.silence().pingCallersUntil(leaving);
        Map<String, Withdrawal> withdrawals = leaving.join();
        node.silence()
                .suspect(withdrawals.values().stream()
                        .flatMap(withdrawal -> withdrawal.waitingFor().stream())
                        .toList());
        return withdrawals;
    }

    /**
     * Each peer stops sending, and answers once its calls here have settled and its sends have been read. So none is cut off by
     * the teardown. Returns those that did not answer.
     */
    private List<Peer> sayGoodbye(Deadline deadline) throws InterruptedException {
        node.inbound().beginGoodbye();
        Map<Peer, CompletableFuture<?>> answers = new LinkedHashMap<>();
        for (Peer peer : node.peers().all()) {
            try {
                if (peer.expectsGoodbye() && (!peer.worker.equals(node.self().workerId()) || peer.sends.wasUsed())) {
                    answers.put(peer, peer.sayGoodbye());
                }
            } catch (IOException gone) {
                LOG.debug("No goodbye to {}", peer, gone);
            }
        }
        return node.silence().await(answers, deadline, Deadline.FOREVER);
    }

    /** Returns whether it ended in time, one way or the other. */
    static boolean await(CompletableFuture<?> future, Deadline deadline) throws InterruptedException {
        try {
            future.get(deadline.remaining().toNanos(), NANOSECONDS);
            return true;
        } catch (ExecutionException | TimeoutException e) {
            return future.isDone();
        }
    }
}
