package dev.muster.hub.raft.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.raft.internal.format.Batch;
import dev.muster.hub.raft.internal.format.Command;
import dev.muster.hub.raft.internal.format.CommandFormat;
import dev.muster.hub.raft.internal.format.Snapshot.HubProcess;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This hub's commands, from when they are given until it has applied them. One batch is in flight at a time, and whatever queues
 * up meanwhile goes in the next. So commands apply in the order given, and once each. It does no I/O. Thread-safe.
 */
final class Proposals implements ReplicatedState.Observer {
    private static final int BATCH_BYTES = 1 << 20;

    private final String member;
    private final Runnable onJoined;
    private final Monitor monitor = new Monitor();
    private final SequencedSet<Proposal> queue = new LinkedHashSet<>();
    private volatile UUID process = UUID.randomUUID();
    private volatile @Nullable InFlight inFlight;
    private long lastBatch;
    private boolean joined;

    static final class Proposal {
        /** It fails if the command may have applied unseen. */
        final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

        private final byte[] command;
        private boolean abandoned;

        private Proposal(byte[] command) {
            this.command = command;
        }
    }

    static final class InFlight {
        final byte[] bytes;
        final long sinceNanos = System.nanoTime();
        private final long number;
        private final List<Proposal> proposals;

        private InFlight(byte[] bytes, long number, List<Proposal> proposals) {
            this.bytes = bytes;
            this.number = number;
            this.proposals = proposals;
        }
    }

    /** @param onJoined runs each time that this hub becomes a process which the log knows */
    Proposals(String member, Runnable onJoined) {
        this.member = member;
        this.onJoined = onJoined;
    }

    UUID process() {
        return process;
    }

    Proposal add(Command command) {
        Proposal proposal = new Proposal(CommandFormat.encode(command));
        if (proposal.command.length > Batch.MAX_COMMAND_BYTES) {
            throw new HubException(
                            ErrorCode.BAD_REQUEST,
                            "the disk store takes up to 4 MiB in one change, counting a peer's"
                                    + " address once for each of its services")
                    .withReason(Wire.REASON_LIMIT);
        }
        monitor.change(() -> queue.add(proposal));
        return proposal;
    }

    /** Returns true if the command will never apply, and false if it may have been sent. */
    boolean abandon(Proposal proposal) {
        try (var held = monitor.enter()) {
            proposal.abandoned = true;
            return queue.remove(proposal);
        }
    }

    /** How long the batch in flight has been so. */
    Duration stalledFor() {
        InFlight batch = inFlight;
        return Duration.ofNanos(batch == null ? 0 : System.nanoTime() - batch.sinceNanos);
    }

    /** Waits for something to send. Call it again only once that batch has {@linkplain #awaitSettled settled}. */
    InFlight next() throws InterruptedException {
        try (var held = monitor.enter()) {
            monitor.await(Deadline.after(Deadline.FOREVER), () -> !joined || !queue.isEmpty());
            List<Proposal> taken = joined ? take() : List.of();
            List<byte[]> commands = joined
                    ? taken.stream().map(proposal -> proposal.command).toList()
                    : List.of(CommandFormat.encode(new Command.Join(member)));
            InFlight batch = new InFlight(Batch.encode(process, ++lastBatch, commands), lastBatch, taken);
            inFlight = batch;
            return batch;
        }
    }

    private List<Proposal> take() {
        List<Proposal> taken = new ArrayList<>();
        int bytes = 0;
        while (!queue.isEmpty() && (taken.isEmpty() || bytes + queue.getFirst().command.length <= BATCH_BYTES)) {
            taken.add(queue.removeFirst());
            bytes += taken.getLast().command.length;
        }
        return taken;
    }

    boolean awaitSettled(Duration timeout) throws InterruptedException {
        return monitor.await(Deadline.after(timeout), () -> inFlight == null);
    }

    @Override
    public void applied(Batch batch, List<@Nullable Object> results) {
        InFlight sent = inFlight;
        if (sent != null && batch.process().equals(process) && batch.number() == sent.number) {
            monitor.change(() -> {
                // Only a Join can be applied first, and the sender must not find it settled and itself not joined.
                join();
                inFlight = null;
            });
            for (int i = 0; i < sent.proposals.size(); i++) {
                sent.proposals.get(i).result.complete(results.get(i));
            }
        }
    }

    private void join() {
        if (!joined) {
            joined = true;
            onJoined.run();
        }
    }

    @Override
    public void processesChanged(Map<UUID, HubProcess> processes, boolean skipped) {
        monitor.change(() -> {
            HubProcess own = processes.get(process);
            InFlight sent = inFlight;
            if (own != null) {
                join();
            }
            boolean retired = own == null && joined;
            if (sent != null && (retired || (own != null && own.lastBatch() >= sent.number))) {
                inFlight = null;
                if (skipped) {
                    sent.proposals.forEach(
                            lost -> lost.result.completeExceptionally(new IOException("a snapshot hid the result")));
                } else {
                    sent.proposals.reversed().stream()
                            .filter(proposal -> !proposal.abandoned)
                            .forEachOrdered(queue::addFirst);
                }
            }
            if (retired) {
                process = UUID.randomUUID();
                lastBatch = 0;
                joined = false;
            }
        });
    }
}
