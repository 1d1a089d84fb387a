package dev.muster.hub.raft.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.folder.Identity;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.server.internal.config.DiskOptions;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the listed members said of themselves when asked, and what follows for this one.
 *
 * @param answers by name
 * @param silent by name, why a member gave no answer
 * @param stopped those of the silent whose machines say that nothing listens on the port
 */
record Survey(Description own, Map<String, Description> answers, Map<String, String> silent, Set<String> stopped) {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    sealed interface Formation {
        record Form(UUID cluster, List<Peer> founders) implements Formation {}

        record Wait(String why) implements Formation {}
    }

    static Description describe(Identity identity, DiskOptions.Cluster cluster, List<Peer> led) {
        List<String> listed = cluster.members().entrySet().stream()
                .map(member -> member.getKey() + "=" + member.getValue().address())
                .toList();
        return new Description(identity, cluster.join() ? List.of() : listed, led);
    }

    /** @param others addresses by name */
    static Survey take(Description own, Map<String, String> others, MemberClient client) throws InterruptedException {
        Map<String, CompletableFuture<byte[]>> asked = new TreeMap<>();
        others.forEach((name, address) -> asked.put(name, client.describe(address, TIMEOUT)));
        Survey survey = new Survey(own, new TreeMap<>(), new TreeMap<>(), new TreeSet<>());
        for (Map.Entry<String, CompletableFuture<byte[]>> question : asked.entrySet()) {
            try {
                survey.answers.put(
                        question.getKey(),
                        Description.decode(question.getValue().get()));
            } catch (ExecutionException | MalformedException e) {
                survey.silent.put(question.getKey(), Text.describe(Tasks.rootCause(e)));
                if (e.getCause() instanceof ConnectException) {
                    survey.stopped.add(question.getKey());
                }
            }
        }
        return survey;
    }

    /**
     * For an empty folder. A cluster forms only from members that are all empty, and its id follows from their folders' ids. So they
     * agree on it with no vote, and a member that has lost its folder since is no founder.
     */
    Formation formation() {
        Peer self = own.identity().self();
        for (Description other : answers.values()) {
            Identity formed = other.identity();
            if (formed.cluster() != null && formed.founders().contains(self)) {
                return new Formation.Form(formed.cluster(), formed.founders());
            }
        }
        String add = "'muster cluster add " + self.name() + "=" + self.address() + "'";
        if (answers.values().stream().anyMatch(other -> other.identity().cluster() != null)) {
            return new Formation.Wait("The cluster has formed, and this hub's folder is empty. Run " + add
                    + ", and before that 'muster cluster remove " + self.name()
                    + "' if this hub replaces one of that name");
        }
        if (own.listed().isEmpty()) {
            return new Formation.Wait("Waiting to join a cluster: run " + add);
        }
        List<String> obstacles = new ArrayList<>();
        silent.forEach((name, why) -> obstacles.add(name + " does not answer (" + why + ")"));
        answers.forEach((name, other) -> {
            if (!other.identity().self().name().equals(name) || !other.listed().equals(own.listed())) {
                obstacles.add(name + " has another --name or --cluster, or has --join");
            }
        });
        if (!obstacles.isEmpty()) {
            return new Formation.Wait("Waiting to form the cluster: " + String.join("; ", obstacles));
        }
        List<Peer> founders = Stream.concat(Stream.of(own), answers.values().stream())
                .map(member -> member.identity().self())
                .sorted(Comparator.comparing(Peer::id))
                .toList();
        String ids = founders.stream().map(Peer::id).collect(Collectors.joining(","));
        return new Formation.Form(UUID.nameUUIDFromBytes(ids.getBytes(UTF_8)), founders);
    }

    /** The cluster that half of the members or more belong to, if this hub's folder is another's. */
    Optional<UUID> otherCluster() {
        return answers.values().stream()
                .flatMap(other -> Stream.ofNullable(other.identity().cluster()))
                .filter(cluster -> !cluster.equals(own.identity().cluster()))
                .collect(Collectors.groupingBy(cluster -> cluster, Collectors.counting()))
                .entrySet()
                .stream()
                .filter(count -> 2 * count.getValue() > answers.size() + silent.size())
                .map(Map.Entry::getKey)
                .findAny();
    }

    /** The members as those of this hub's cluster name them that know of a leader. */
    List<List<Peer>> ledMembers() {
        return answers.values().stream()
                .filter(other -> Objects.equals(
                        other.identity().cluster(), own.identity().cluster()))
                .map(Description::led)
                .filter(members -> !members.isEmpty())
                .toList();
    }

    /** Whether this hub's cluster has a leader, and goes on without it. */
    boolean isLeftOut() {
        return ledMembers().stream()
                .anyMatch(members -> !members.contains(own.identity().self()));
    }

    /** Whether nobody can be serving: no member knows of a leader, and too few are out of reach to have elected one. */
    boolean hasNoMajority() {
        return ledMembers().isEmpty() && 2 * (silent.size() - stopped.size()) <= 1 + answers.size() + silent.size();
    }
}
