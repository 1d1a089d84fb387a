package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A learner refuses what a voter would serve. */
@Tag("long")
class EtcdLearnerTest extends EtcdFixture {
    private String learner;

    @BeforeEach
    void startAVoterAndALearner() {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS, "--heartbeat-interval=50", "--election-timeout=500"));
        learner = etcd.addLearner().address();
    }

    @Test
    void theLossOfAVoterLeadsPastTheLearnerToTheNext() throws Exception {
        FaultProxy first = closing(new FaultProxy(etcd.members().getFirst().port()));
        String members = "etcd://127.0.0.1:" + first.port() + "," + learner + "," + etcd.hosts();
        Registry registry = open(members);
        Registry byHub = hubOn(members + "/hub");
        Lease lease = registry.register("s", A, TTL);
        View view = follow(open(members));

        first.refuse(true);

        registry.renew(lease);
        registry.register("s", B, TTL);
        awaitCurrent(view, A, B);
        await().ignoreExceptions().until(() -> byHub.register("s", C, TTL) != null);
    }

    @Test
    void anApplicationsClientThatTakesMembersInTurnGetsPastIt() throws Exception {
        Registry byClient = over(jetcd(learner + "," + etcd.hosts()));

        Lease lease = byClient.register("s", A, TTL);
        for (int i = 0; i < 4; i++) {
            byClient.renew(lease);
            awaitCurrent(follow(byClient), A);
        }

        assertThat(errors).isEmpty();
    }

    @Test
    void aLoginPassesItOverOrNamesIt() {
        requireLogin();
        Registry registry = open("etcd://" + LOGIN + learner + "," + etcd.hosts());

        assertThat(registry.services()).isEmpty();
        assertFails("etcd://" + LOGIN + learner, "not supported for learner");
    }
}
