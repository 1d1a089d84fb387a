package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.server.internal.config.DiskOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The other members of this hub's cluster, as the settings list them. */
record Neighbours(DataFolder folder, DiskOptions.Cluster cluster, MemberClient client) {
    /** @param known members to ask beside those */
    Survey survey(List<Peer> known) throws InterruptedException {
        Map<String, String> others = new HashMap<>();
        cluster.members().forEach((name, address) -> others.put(name, address.address()));
        known.forEach(peer -> others.put(peer.name(), requireNonNull(peer.address())));
        others.remove(folder.identity().self().name());
        return Survey.take(Survey.describe(folder.identity(), cluster, List.of()), others, client);
    }

    static String ofAnotherCluster(Survey survey, UUID theirs) {
        return "it belongs to another cluster, " + survey.own().identity().cluster()
                + ", and the listed members are of " + theirs;
    }
}
