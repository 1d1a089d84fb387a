package dev.muster.tests.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Server;
import dev.muster.tests.support.Fleet;
import java.util.Comparator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class ThreeMembersInTroubleTest extends EtcdTroubleTest {
    @Override
    int members() {
        return 3;
    }

    private static String startingWith(Server member, EtcdCluster etcd) {
        return etcd.members().stream()
                .sorted(Comparator.comparing(other -> !other.equals(member)))
                .map(Server::address)
                .collect(Collectors.joining(","));
    }

    @Test
    void theHubRidesOutTheLossOfTheLeaderAndThenOfTheQuorum() throws Exception {
        Server leader = etcd.leader();
        Fleet fleet = fleetOn(startingWith(leader, etcd));

        leader.kill();
        fleet.add("without the leader");
        etcd.leader().kill();
        awaitNotReady();
        etcd.startAll();
        fleet.add("with all again");

        fleet.assertUnharmed();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theHubLeavesAMemberThatIsCutOffFromTheRest(boolean leading) throws Exception {
        Server leader = etcd.leader();
        Server own = leading
                ? leader
                : etcd.members().stream()
                        .filter(member -> !member.equals(leader))
                        .findFirst()
                        .orElseThrow();
        Fleet fleet = fleetOn(startingWith(own, etcd));

        etcd.isolate(own);

        fleet.add("by the majority");
        assertThat(etcd.keysKnownTo(own)).as("the member really is cut off").doesNotContain("by the majority");
        fleet.assertUnharmed();
    }
}
