package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.format.Command;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import dev.muster.node.spi.Membership;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A hub's state in a Raft log on its disk. A hub that runs alone is a cluster of one, with no port. */
final class RaftStore implements ReplicatedStore {
    private static final Logger LOG = LoggerFactory.getLogger(RaftStore.class);

    /** A leader that a majority confirmed this lately takes renewals by itself. No other can have led for long meanwhile. */
    private static final Duration LEASE = Duration.ofSeconds(1);

    /** A put can be overtaken by its read-back only while its thread is held up, so few need remembering. */
    private static final int MAX_BARRED_OPS = 4096;

    private final DataFolder folder;
    private final DiskOptions options;
    private final @Nullable Neighbours neighbours;
    private final EntryTable table = new EntryTable();
    private final Map<UUID, Boolean> barredOps = LruMaps.map(MAX_BARRED_OPS);
    private final Monitor puts = new Monitor();
    private final CountDownLatch joined = new CountDownLatch(1);
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable Member started;

    /** The hub's own entry, which goes if the leader takes the hub for dead. */
    private volatile @Nullable StoreRecord pinned;

    RaftStore(DataFolder folder, DiskOptions options, @Nullable Neighbours neighbours) {
        this.folder = folder;
        this.options = options;
        this.neighbours = neighbours;
    }

    @Override
    public void attach(Consumer<StoreChange> listener, MonotonicClock clock) {
        table.attach(listener, clock);
    }

    @Override
    public void start(Replica replica, MonotonicClock clock) {
        Member member = new Member(
                folder,
                options.name(),
                neighbours,
                new Member.Owner(table, this::onJoined, this::catchUp),
                replica,
                clock);
        started = member;
        try {
            member.start();
            LOG.info("This hub keeps its state in {}", folder.path());
        } catch (IOException e) {
            throw DiskStoreProvider.unusable(Optional.of(folder.path()), e);
        }
    }

    private Member member() {
        Member member = started;
        if (member == null) {
            throw HubException.notReady("the hub is starting");
        }
        return member;
    }

    private void onJoined() {
        StoreRecord own = pinned;
        if (own != null && !closed.get()) {
            member().proposals.add(new Command.Put(own, ABSENT, ANY_POSITION));
        }
        joined.countDown();
    }

    @Override
    public boolean awaitLoaded(Duration timeout) throws InterruptedException {
        Supervisor supervisor = member().supervisor;
        supervisor.fatal().or(supervisor::logFailure).ifPresent(why -> {
            throw new HubStartException("the hub cannot start: " + why, new StoreException(why));
        });
        return joined.await(timeout.toNanos(), NANOSECONDS)
                && (!isClustered()
                        || (member().contact
                                        .ask(List.of(), Deadline.after(LeaderContact.SILENCE_LIMIT))
                                        .isPresent()
                                && continuity() == Continuity.LIVE));
    }

    @Override
    public String kind() {
        return "disk";
    }

    @Override
    public String generation() {
        return hubId().toString();
    }

    @Override
    public UUID hubId() {
        return requireNonNullElse(folder.identity().cluster(), new UUID(0, 0));
    }

    @Override
    public Continuity continuity() {
        Member member = started;
        if (member == null || joined.getCount() > 0) {
            return Continuity.LOST;
        }
        if (member.supervisor.fatal().isPresent()) {
            return Continuity.FENCED;
        }
        return !isClustered() || member.contact.wasCurrentWithin(LeaderContact.SILENCE_LIMIT)
                ? Continuity.LIVE
                : Continuity.DEGRADED;
    }

    @Override
    public boolean isClustered() {
        return neighbours != null;
    }

    @Override
    public boolean othersMayServe() {
        Member member = started;
        return isClustered() && (member == null || !member.supervisor.foundNoMajority());
    }

    @Override
    public Optional<String> whyUnwritable() {
        Member member = member();
        return member.supervisor
                .logFailure()
                .or(() -> member.proposals.stalledFor().compareTo(options.stepTimeout()) > 0
                        ? Optional.of(stalled())
                        : Optional.empty());
    }

    private String stalled() {
        return isClustered()
                ? "the hub is not in touch with a majority of its cluster"
                : "the hub's disk does not answer";
    }

    @Override
    public long position() {
        return member().state.position();
    }

    @Override
    public long nanos() {
        Member member = started;
        return member == null ? 0 : member.state.clock.nanos();
    }

    @Override
    public boolean leads() {
        return !isClustered() || member().leadership.term() >= 0;
    }

    @Override
    public WriteResult put(StoreRecord record, long expected) {
        return put(record, expected, ANY_POSITION);
    }

    @Override
    public WriteResult put(StoreRecord record, long expected, long seen) {
        if (record.isPinned() && isClustered()) {
            return pin(new Command.Put(record, expected, seen));
        }
        Proposals.Proposal proposal;
        try (var held = puts.enter()) {
            if (barredOps.containsKey(record.op())) {
                return new WriteResult.Stale(table.incarnation(record.instanceId()));
            }
            proposal = propose(new Command.Put(record, expected, seen));
        }
        if (record.isPinned()) {
            pinned = record;
        }
        return resultOf(proposal);
    }

    /** A member may lose its majority just as it starts, so this is never given up. After indeterminate it applies once it can. */
    private WriteResult pin(Command.Put own) {
        pinned = own.record();
        return member().proposals
                .add(own)
                .result
                .<WriteResult>handle((result, inASnapshot) ->
                        result instanceof WriteResult known ? known : new WriteResult.Indeterminate())
                .completeOnTimeout(
                        new WriteResult.Indeterminate(), options.stepTimeout().toNanos(), NANOSECONDS)
                .join();
    }

    @Override
    public OptionalLong resolve(InstanceId instance, UUID op) {
        puts.change(() -> barredOps.put(op, true));
        if (change(new Command.Barrier()) instanceof WriteResult.Indeterminate) {
            throw new StoreException(stalled());
        }
        return table.writtenBy(instance, op);
    }

    @Override
    public WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services) {
        return change(new Command.SetServices(instance, incarnation, services, ANY_POSITION));
    }

    @Override
    public WriteResult setServices(StoreEntry entry, Map<String, Endpoint> services, long seen) {
        return change(new Command.SetServices(entry.instanceId(), entry.incarnation(), services, seen));
    }

    @Override
    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        StoreRecord own = pinned;
        if (own != null && own.instanceId().equals(instance)) {
            pinned = null;
        }
        // No term is 0, so a hub that no longer leads evicts nobody.
        long term = cause == RemovalCause.FAILED_PROBES
                ? Math.max(0, member().leadership.term())
                : Command.ANY_TERM;
        return change(new Command.Remove(instance, incarnation, cause, term));
    }

    @Override
    public void depart(String namespace, String service, String id) {
        change(new Command.Depart(namespace, service, id));
    }

    @Override
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value) {
        return replaceRule(key, expected, value, List.of());
    }

    @Override
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value, List<Event> events) {
        return change(new Command.ReplaceRule(key, expected, value, events));
    }

    @Override
    public Map<String, String> rules() {
        return table.rules();
    }

    @Override
    public void note(Event event) {
        if (whyUnwritable().isEmpty()) {
            member().proposals.add(new Command.Note(event));
        }
    }

    @Override
    public CompletableFuture<?> post(CallerEvent event) {
        return member().proposals.add(new Command.AboutCallers(event)).result;
    }

    @Override
    public @Nullable Object call(CallerEvent event) {
        Object outcome = await(propose(new Command.AboutCallers(event)));
        if (outcome instanceof WriteResult.Indeterminate) {
            throw new HubException(ErrorCode.UNAVAILABLE, stalled() + ": try again");
        }
        return outcome;
    }

    private Proposals.Proposal propose(Command command) {
        whyUnwritable().ifPresent(why -> {
            throw HubException.notReady(why);
        });
        return member().proposals.add(command);
    }

    private WriteResult change(Command command) {
        return resultOf(propose(command));
    }

    private WriteResult resultOf(Proposals.Proposal proposal) {
        return switch (await(proposal)) {
            case WriteResult result -> result;
            case HubException refusal -> throw refusal;
            case null, default -> new WriteResult.Applied(ABSENT);
        };
    }

    /** What applying it gave, or indeterminate. It throws if the command was never sent. */
    private @Nullable Object await(Proposals.Proposal proposal) {
        try {
            return proposal.result.get(options.stepTimeout().toNanos(), NANOSECONDS);
        } catch (ExecutionException | TimeoutException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            if (member().proposals.abandon(proposal)) {
                throw HubException.notReady(whyUnwritable().orElse(stalled()));
            }
            return new WriteResult.Indeterminate();
        }
    }

    @Override
    public boolean tryTouch(InstanceId instance, long incarnation) {
        return (!isClustered()
                        || (member().leadership.hasAppliedAll()
                                && member().contact.wasCurrentWithin(LEASE)))
                && table.touch(instance, incarnation);
    }

    @Override
    public WriteResult touch(InstanceId instance, long incarnation) {
        if (tryTouch(instance, incarnation)
                || (isClustered()
                        && askLeader(List.of(new CheckIn.Renewal(instance, incarnation)))
                                .getFirst())) {
            return new WriteResult.Applied(incarnation);
        }
        if (table.incarnation(instance) == incarnation) {
            // Its expiry is on its way.
            change(new Command.Barrier());
        }
        try (var held = table.lock()) {
            return requireNonNullElse(table.refusalOfChange(instance, incarnation), new WriteResult.Indeterminate());
        }
    }

    @Override
    public List<Boolean> touchAll(List<Authorization> owners) {
        return askLeader(owners.stream()
                .map(owner -> new CheckIn.Renewal(owner.owner(), owner.incarnation()))
                .toList());
    }

    @Override
    public void catchUp() {
        if (isClustered()) {
            askLeader(List.of());
        }
    }

    /** Says of each renewal whether the leader took it. If it took none, this first waits to have caught up with the leader. */
    private List<Boolean> askLeader(List<CheckIn.Renewal> renewals) {
        Deadline deadline = Deadline.after(Deadline.shorter(options.stepTimeout(), LeaderContact.SILENCE_LIMIT));
        try {
            Optional<LeaderContact.Reply> reply =
                    continuity() == Continuity.LIVE ? member().contact.ask(renewals, deadline) : Optional.empty();
            if (reply.isPresent()
                    && (reply.get().renewed().contains(true)
                            || member().state.awaitIndex(reply.get().index(), deadline))) {
                return reply.get().renewed();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw HubException.notReady(stalled());
    }

    /** The hub's timer calls this, and must soon hear if the store is no longer live. */
    @Override
    public void reap() {
        if (whyUnwritable().isEmpty()) {
            try {
                member().leadership
                        .expire()
                        .get(Deadline.shorter(options.stepTimeout(), LEASE).toNanos(), NANOSECONDS);
            } catch (ExecutionException | TimeoutException e) {
                LOG.debug("The expiries are still on their way", e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public @Nullable StoreEntry get(InstanceId instance) {
        return table.get(instance);
    }

    @Override
    public @Nullable StoreEntry get(WorkerId worker) {
        return table.get(worker);
    }

    @Override
    public List<StoreEntry> list() {
        return table.list();
    }

    @Override
    public int size() {
        return table.size();
    }

    @Override
    public void handOver() {
        member().membership
                .handOver()
                .handle((done, failed) -> true)
                .completeOnTimeout(false, 3, SECONDS)
                .join();
    }

    @Override
    public Membership membership() {
        return member().membership;
    }

    @Override
    public List<byte[]> backup() {
        return Backups.encode(member().state.backup());
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            Member member = started;
            try (folder;
                    MemberClient client = neighbours == null ? null : neighbours.client()) {
                if (member != null) {
                    member.close(
                            continuity() == Continuity.LIVE && whyUnwritable().isEmpty());
                }
            } catch (IOException e) {
                LOG.warn("Could not close {}: {}", folder.path(), Text.describe(e));
            }
        }
    }
}
