package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ClusterBody;
import dev.muster.hub.protocol.internal.Members;
import dev.muster.hub.raft.internal.consensus.MemberService;
import dev.muster.hub.raft.internal.consensus.RaftNode;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.raft.internal.format.Encoder;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows the members, and adds and removes them one at a time. */
final class ClusterMembership implements ReplicatedStore.Membership {
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);

    /** A new member must load the whole state within this time. */
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(45);

    private static final Duration HAND_OVER_TIMEOUT = Duration.ofSeconds(2);

    private final String name;
    private final RaftNode node;
    private final LeaderCalls leader;
    private final LeaderContact contact;
    private final @Nullable Neighbours neighbours;
    private final Runnable catchUp;

    ClusterMembership(
            String name, LeaderCalls leader, LeaderContact contact, @Nullable Neighbours neighbours, Runnable catchUp) {
        this.name = name;
        this.node = leader.node();
        this.leader = leader;
        this.contact = contact;
        this.neighbours = neighbours;
        this.catchUp = catchUp;
    }

    @Override
    public ClusterStatus status() {
        if (neighbours == null) {
            return new ClusterBody(
                    name,
                    Optional.of(name),
                    List.of(new ClusterBody.Member(name, Optional.empty(), "leader", Optional.of(0L))));
        }
        List<Peer> peers = node.peers();
        if (peers.isEmpty()) {
            peers = neighbours.cluster().members().entrySet().stream()
                    .map(member -> new Peer(member.getKey(), member.getValue().address()))
                    .toList();
        }
        Optional<String> leading = node.leader()
                .filter(known -> contact.wasCurrentWithin(LeaderContact.SILENCE_LIMIT))
                .map(Peer::id);
        Map<String, Long> lags = leading.isPresent() ? contact.lags() : Map.of();
        List<ClusterStatus.Member> members = peers.stream()
                .sorted(Comparator.comparing(Peer::name))
                .<ClusterStatus.Member>map(peer -> new ClusterBody.Member(
                        peer.name(),
                        Optional.ofNullable(peer.address()),
                        role(peer, leading, lags),
                        Optional.ofNullable(lags.get(peer.id()))))
                .toList();
        return new ClusterBody(name, leading.map(id -> new Peer(id, null).name()), members);
    }

    private static String role(Peer peer, Optional<String> leading, Map<String, Long> lags) {
        if (leading.isEmpty()) {
            return "unknown";
        }
        if (leading.get().equals(peer.id())) {
            return "leader";
        }
        return lags.containsKey(peer.id()) ? "follower" : "unreachable";
    }

    private Neighbours cluster() {
        if (neighbours == null) {
            throw refusal(
                    "this hub runs alone: to grow it into a cluster, give its folder to --restore, with --cluster");
        }
        catchUp.run();
        checkSettled();
        return neighbours;
    }

    private void checkSettled() {
        if (!node.hasSettledPeers()) {
            throw new HubException(ErrorCode.UNAVAILABLE, "a change of members is under way: try again");
        }
    }

    private static HubException refusal(String why) {
        return new HubException(ErrorCode.CONFLICT, why);
    }

    @Override
    public void add(String newName, Endpoint address) {
        Neighbours others = cluster();
        others.cluster().checkReachable(address);
        List<Peer> current = node.peers();
        Peer added = introduce(others, newName, address.address());
        if (current.contains(added)) {
            return;
        }
        current.stream()
                .filter(peer -> peer.name().equals(newName) || address.address().equals(peer.address()))
                .findAny()
                .ifPresent(old -> {
                    throw refusal(
                            "the member " + old.name() + " has that name or address: to replace it, first remove it");
                });
        if (current.size() >= Members.MAX) {
            throw refusal("a cluster has up to " + Members.MAX + " members");
        }
        byte[] clusterId = Encoder.bytes(
                out -> out.uuid(requireNonNull(others.folder().identity().cluster())));
        await(added.name(), others.client().call(added, MemberService.Method.INVITE, clusterId, CALL_TIMEOUT));
        change(current, Stream.concat(current.stream(), Stream.of(added)).toList());
    }

    private static Peer introduce(Neighbours others, String newName, String address) {
        Peer found = Description.decode(await(newName, others.client().describe(address, CALL_TIMEOUT)))
                .identity()
                .self();
        if (!found.name().equals(newName) || !address.equals(found.address())) {
            throw refusal(
                    "the hub at " + address + " was started as " + Text.quote(found.name() + "=" + found.address()));
        }
        return found;
    }

    private static byte[] await(String member, CompletableFuture<byte[]> answer) {
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw refusal(
                    member + " cannot be added (start it first, with --join): " + Text.describe(Tasks.rootCause(e)));
        }
    }

    @Override
    public void remove(String oldName) {
        cluster();
        List<Peer> current = node.peers();
        List<Peer> rest =
                current.stream().filter(peer -> !peer.name().equals(oldName)).toList();
        if (rest.size() == current.size()) {
            throw new HubException(
                    ErrorCode.NOT_FOUND,
                    "no member is named " + oldName + ": they are "
                            + current.stream().map(Peer::name).toList());
        }
        if (2
                        * rest.stream()
                                .filter(peer -> contact.lags().containsKey(peer.id()))
                                .count()
                <= rest.size()) {
            throw refusal("without " + oldName + ", no majority of the members would be running");
        }
        change(current, rest);
    }

    private void change(List<Peer> current, List<Peer> wanted) {
        byte[] request = Json.bytes(Json.object("from", trees(current), "to", trees(wanted)));
        try {
            try {
                leader.call(MemberService.Method.CHANGE_MEMBERS, request, CHANGE_TIMEOUT);
            } catch (IOException leaderChanged) {
                catchUp.run();
                leader.call(MemberService.Method.CHANGE_MEMBERS, request, CHANGE_TIMEOUT);
            }
        } catch (IOException e) {
            throw new HubException(
                    ErrorCode.UNAVAILABLE, "the change of members was not confirmed: " + Text.describe(e));
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
        if (wanted.contains(leader.self())) {
            catchUp.run();
        }
    }

    private static List<Object> trees(List<Peer> peers) {
        return peers.stream().map(Peer::tree).toList();
    }

    /** On the leader. If it is to go, it hands over and fails, so that no election is needed and its successor is asked. */
    CompletableFuture<?> apply(byte[] request) {
        JsonValue json = Json.parse(request);
        List<Peer> wanted = json.get("to").list(Peer::read);
        if (!wanted.contains(leader.self())) {
            return handOver()
                    .thenCompose(done -> CompletableFuture.failedFuture(new IOException("another member leads now")));
        }
        return Set.copyOf(node.peers()).equals(Set.copyOf(wanted))
                ? node.confirm().thenRun(this::checkSettled)
                : node.changePeers(json.get("from").list(Peer::read), wanted);
    }

    /** Has the member that is least behind lead, if this hub does and another is running. */
    CompletableFuture<?> handOver() {
        Map<String, Long> lags = contact.lags();
        return node.peers().stream()
                .filter(peer -> node.leadingTerm() >= 0 && !peer.equals(leader.self()) && lags.containsKey(peer.id()))
                .min(Comparator.comparing(peer -> lags.getOrDefault(peer.id(), 0L)))
                .<CompletableFuture<?>>map(successor -> node.handOverTo(successor, HAND_OVER_TIMEOUT))
                .orElse(CompletableFuture.completedFuture(true));
    }
}
