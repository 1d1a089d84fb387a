package dev.muster.hub.raft.internal.consensus;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.Identity;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import dev.muster.hub.server.internal.config.DiskOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;

/** This hub's Ratis server, which can be closed and opened again. Thread-safe, though only one thread opens and closes it. */
public final class RaftNode {
    private final DataFolder folder;
    private final DiskOptions.@Nullable Cluster cluster;
    private final ReplicatedState state;
    private final Events events;
    private final MemberService service;
    private final ClientId client = ClientId.randomId();
    private final AtomicLong calls = new AtomicLong();
    private final RaftPeerId self;
    private boolean closedForGood;
    private volatile List<Peer> vouchedFor = List.of();
    private volatile @Nullable RaftServer server;
    private volatile RaftServer.@Nullable Division division;

    /** These come on Ratis's threads, and must not block. */
    public interface Events {
        /** This hub leads, and has applied every entry of earlier terms. */
        void elected(long term);

        /** The log takes no more until it has been opened again. */
        void logFailed(Throwable cause);

        void cannotApply(long index, Throwable cause);
    }

    public RaftNode(
            DataFolder folder,
            DiskOptions.@Nullable Cluster cluster,
            ReplicatedState state,
            Events events,
            MemberService service) {
        this.folder = folder;
        this.cluster = cluster;
        this.state = state;
        this.events = events;
        this.service = service;
        this.self = RaftPeerId.valueOf(folder.identity().self().id());
    }

    /** With an empty folder, it only listens. */
    public synchronized void open() throws IOException {
        if (closedForGood) {
            throw new IOException("the hub is stopping");
        }
        RaftGroup group = folder.identity().cluster() == null ? null : group();
        RaftServer built = RaftServer.newBuilder()
                .setServerId(self)
                .setGroup(group)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStateMachineRegistry(unused -> new HubStateMachine(state, folder, events))
                .setProperties(RatisSettings.of(folder.raftFolder(), cluster))
                .setParameters(
                        cluster == null
                                ? new Parameters()
                                : ClusterPort.parameters(cluster, self.toString(), service, this::admitted))
                .build();
        server = built;
        try {
            built.start();
            division = group == null ? null : built.getDivision(group.getGroupId());
        } catch (IOException | RuntimeException e) {
            close();
            if (cluster != null && e instanceof ExitUtils.ExitException) {
                throw cluster.listener().failed(Tasks.rootCause(e));
            }
            throw new IOException(Text.describe(Tasks.rootCause(e)), e);
        }
    }

    /** Takes part in the cluster to which the folder has just been given. */
    public synchronized void takePart() throws IOException {
        RaftServer running = Optional.ofNullable(server).orElseThrow(() -> new IOException("the hub is stopping"));
        RaftGroup group = group();
        running.groupManagement(GroupManagementRequest.newAdd(client, self, calls.incrementAndGet(), group, false));
        division = running.getDivision(group.getGroupId());
    }

    /** The founders matter only until the log names the members. */
    private RaftGroup group() {
        Identity identity = folder.identity();
        return RaftGroup.valueOf(RaftGroupId.valueOf(identity.cluster()), toRatis(identity.founders()));
    }

    private static List<RaftPeer> toRatis(List<Peer> peers) {
        return peers.stream()
                .map(peer -> RaftPeer.newBuilder()
                        .setId(peer.id())
                        .setAddress(peer.address())
                        .build())
                .toList();
    }

    public synchronized void closeForGood() throws IOException {
        closedForGood = true;
        close();
    }

    public synchronized void close() throws IOException {
        RaftServer running = server;
        division = null;
        server = null;
        if (running != null) {
            running.close();
        }
    }

    private Optional<RaftServer.Division> running() {
        return Optional.ofNullable(division).filter(open -> open.getInfo().isAlive());
    }

    /** Ratis also closes by itself, on an error that it cannot handle or when it is no longer a member. */
    public boolean isRunning() {
        return running().isPresent();
    }

    /** The members as this hub's log last names them. */
    public List<Peer> peers() {
        RaftServer.Division open = division;
        return open == null
                ? List.of()
                : open.getRaftConf().getCurrentPeers().stream()
                        .map(peer -> new Peer(peer.getId().toString(), cluster == null ? null : peer.getAddress()))
                        .sorted(Comparator.comparing(Peer::id))
                        .toList();
    }

    /** Whether the members that the log last names are committed, and no change is half done. Otherwise they may yet be undone. */
    public boolean hasSettledPeers() {
        RaftServer.Division open = division;
        return open != null
                && open.getRaftConf().getPreviousPeers().isEmpty()
                && open.getRaftConf().getLogEntryIndex() <= committedIndex();
    }

    /** Lets these hubs in at the cluster port too, in place of those given before. */
    public void admit(List<Peer> members) {
        vouchedFor = members;
    }

    private List<Peer> admitted() {
        return Stream.concat(peers().stream(), vouchedFor.stream()).toList();
    }

    /** Whom this hub takes for the leader. */
    public Optional<Peer> leader() {
        return running()
                .flatMap(open -> Optional.ofNullable(open.getInfo().getLeaderId())
                        .map(id -> open.getRaftConf().getPeer(id))
                        .map(peer -> new Peer(peer.getId().toString(), peer.getAddress())));
    }

    /** The term in which this hub leads, or -1. */
    public long leadingTerm() {
        RaftServer.Division open = division;
        if (open == null) {
            return -1;
        }
        DivisionInfo info = open.getInfo();
        long term = info.getCurrentTerm();
        return info.isLeader() && info.isAlive() && term == info.getCurrentTerm() ? term : -1;
    }

    /** Of the last entry that this hub knows to be committed, or -1 while its log is closed. */
    public long committedIndex() {
        RaftServer.Division open = division;
        return open == null ? -1 : open.getRaftLog().getLastCommittedIndex();
    }

    /** Fails unless this hub leads. A failure leaves it open whether the batch will be applied. */
    public CompletableFuture<?> append(byte[] batch) {
        return submit(Message.valueOf(UnsafeByteOperations.unsafeWrap(batch)), RaftClientRequest.writeRequestType());
    }

    /** Completes once a majority has confirmed the leader, and this hub has applied all that it had committed. */
    public CompletableFuture<?> confirm() {
        return submit(Message.EMPTY, RaftClientRequest.readRequestType())
                .thenCompose(read -> isHeardByAMajority()
                        ? CompletableFuture.completedFuture(read)
                        : CompletableFuture.failedFuture(
                                new IOException("no majority has answered the leader lately")));
    }

    /** Ratis asks nobody for a read while nothing new is committed, which is how it is for a leader that has been cut off. */
    private boolean isHeardByAMajority() {
        RaftServer.Division open = division;
        if (open == null || cluster == null) {
            return open != null;
        }
        Set<RaftPeerId> heard = open.getInfo().getRoleInfoProto().getLeaderInfo().getFollowerInfoList().stream()
                .filter(follower -> follower.getLastRpcElapsedTimeMs()
                        < cluster.electionTimeout().toMillis())
                .map(follower -> RaftPeerId.valueOf(follower.getId().getId()))
                .collect(Collectors.toSet());
        Collection<RaftPeer> members = open.getRaftConf().getCurrentPeers();
        return 2
                        * members.stream()
                                .map(RaftPeer::getId)
                                .filter(id -> id.equals(self) || heard.contains(id))
                                .count()
                > members.size();
    }

    private CompletableFuture<?> submit(Message message, RaftClientRequest.Type type) {
        return call((running, group) -> running.submitClientRequestAsync(RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(self)
                .setGroupId(group)
                .setCallId(calls.incrementAndGet())
                .setMessage(message)
                .setType(type)
                .build()));
    }

    /** Fails unless this hub leads, and the members are still {@code current}. */
    public CompletableFuture<?> changePeers(List<Peer> current, List<Peer> wanted) {
        SetConfigurationRequest.Arguments change = SetConfigurationRequest.Arguments.newBuilder()
                .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
                .setServersInCurrentConf(toRatis(current))
                .setServersInNewConf(toRatis(wanted))
                .build();
        return call((running, group) -> running.setConfigurationAsync(
                new SetConfigurationRequest(client, self, group, calls.incrementAndGet(), change)));
    }

    public CompletableFuture<?> handOverTo(Peer successor, Duration timeout) {
        return call((running, group) -> running.transferLeadershipAsync(new TransferLeadershipRequest(
                client, self, group, calls.incrementAndGet(), RaftPeerId.valueOf(successor.id()), timeout.toMillis())));
    }

    private interface Request {
        CompletableFuture<RaftClientReply> send(RaftServer server, RaftGroupId group) throws IOException;
    }

    private CompletableFuture<?> call(Request request) {
        try {
            RaftServer.Division open = running().orElseThrow(() -> new IOException("its log is closed"));
            return request.send(open.getRaftServer(), open.getMemberId().getGroupId())
                    .thenCompose(reply -> reply.isSuccess()
                            ? CompletableFuture.completedFuture(reply)
                            : CompletableFuture.failedFuture(new IOException(reply.getException())));
        } catch (IOException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /**
     * Has the next votes be asked for on new connections. One to a member that was down waits up to two minutes before it tries
     * again, and an election cannot wait for that.
     */
    public void dropConnections() {
        running()
                .filter(open -> !open.getInfo().isLeader())
                .ifPresent(open -> open.getRaftConf()
                        .getAllPeers()
                        .forEach(peer -> open.getRaftServer()
                                .getServerRpc()
                                .handleException(peer.getId(), new IOException("unused"), true)));
    }
}
