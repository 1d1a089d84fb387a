package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.consensus.MemberService;
import dev.muster.hub.raft.internal.consensus.RaftNode;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.raft.internal.format.Command;
import dev.muster.hub.raft.internal.format.Decoder;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.store.EntryTable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the parts of a running store, runs their threads, and answers the other members. */
final class Member implements RaftNode.Events, MemberService {
    private static final Logger LOG = LoggerFactory.getLogger(Member.class);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(1);

    final Proposals proposals;
    final ReplicatedState state;
    final Leadership leadership;
    final LeaderContact contact;
    final Supervisor supervisor;
    final ClusterMembership membership;
    private final @Nullable Neighbours neighbours;
    private final RaftNode node;
    private final Proposer proposer;
    private final List<Thread> threads = new ArrayList<>();

    private interface Loop {
        void run() throws InterruptedException;
    }

    /** What the store gives its parts. */
    record Owner(EntryTable table, Runnable onJoined, Runnable catchUp) {}

    Member(
            DataFolder folder,
            String name,
            @Nullable Neighbours neighbours,
            Owner owner,
            Replica replica,
            MonotonicClock clock) {
        this.neighbours = neighbours;
        Peer self = folder.identity().self();
        proposals = new Proposals(self.name(), owner.onJoined);
        state = new ReplicatedState(owner.table, replica, clock, proposals);
        node = new RaftNode(folder, neighbours == null ? null : neighbours.cluster(), state, this, this);
        LeaderCalls leader = new LeaderCalls(node, self, this, neighbours == null ? null : neighbours.client());
        proposer = new Proposer(proposals, leader);
        leadership = new Leadership(node, state, owner.table, proposals);
        contact = new LeaderContact(leader, state, proposals::process);
        supervisor = new Supervisor(folder, node, neighbours);
        membership = new ClusterMembership(name, leader, contact, neighbours, owner.catchUp);
    }

    void start() throws IOException {
        node.open();
        run("muster-hub-proposer", proposer::run);
        run("muster-hub-supervisor", supervisor::run);
        if (neighbours != null) {
            run("muster-hub-check-in", contact::run);
        }
    }

    private void run(String name, Loop loop) {
        threads.add(Thread.ofPlatform().daemon().name(name).start(() -> {
            try {
                loop.run();
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            } catch (RuntimeException | Error failure) {
                if (!Thread.currentThread().isInterrupted()) {
                    supervisor.stop("its thread " + name + " failed", failure);
                }
            }
        }));
    }

    @Override
    public void elected(long term) {
        leadership.begin(term);
    }

    @Override
    public void logFailed(Throwable cause) {
        supervisor.logFailed(cause);
    }

    @Override
    public void cannotApply(long index, Throwable cause) {
        supervisor.stop(
                "it cannot apply the entry " + index + " of its log: " + Text.describe(cause),
                cause instanceof MalformedException ? null : cause);
    }

    @Override
    public CompletableFuture<byte[]> answer(Method method, byte[] request) {
        return switch (method) {
            case APPEND -> withNoAnswer(node.append(request));
            case CHECK_IN -> leadership.answer(CheckIn.decode(request)).thenApply(CheckIn.Answer::encode);
            case CHANGE_MEMBERS -> withNoAnswer(membership.apply(request));
            case DESCRIBE -> CompletableFuture.completedFuture(describe().encode());
            case INVITE -> accept(new Decoder(request).uuid());
        };
    }

    private static CompletableFuture<byte[]> withNoAnswer(CompletableFuture<?> done) {
        return done.thenApply(unused -> new byte[0]);
    }

    private Description describe() {
        Neighbours own = requireNonNull(neighbours);
        List<Peer> led = node.leader().isEmpty() ? List.of() : node.peers();
        return Survey.describe(own.folder().identity(), own.cluster(), led);
    }

    private CompletableFuture<byte[]> accept(UUID cluster) {
        try {
            supervisor.enter(cluster, List.of());
            return CompletableFuture.completedFuture(new byte[0]);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** @param inTouch whether to tell the log first, so that nobody waits to find this hub silent */
    void close(boolean inTouch) throws IOException {
        try {
            if (inTouch) {
                proposals
                        .add(new Command.Retire(proposals.process(), Command.ANY_TERM))
                        .result
                        .get(STOP_TIMEOUT.toNanos(), NANOSECONDS);
            }
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("The log did not hear that this hub stops", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        threads.forEach(Thread::interrupt);
        node.closeForGood();
    }
}
