package dev.muster.hub.raft.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.consensus.RaftNode;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.server.HubStartException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets this hub into its cluster, opens its log again after a failure, and notices when it can never serve again. */
final class Supervisor {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final Duration INTERVAL = Duration.ofMillis(100);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

    /** A hub that is being added is left out too, for a moment. */
    private static final int SURVEYS_UNTIL_REMOVED = 3;

    private final DataFolder folder;
    private final RaftNode node;
    private final @Nullable Neighbours neighbours;
    private volatile @Nullable String logFailure;
    private volatile @Nullable String fatal;
    private volatile boolean noMajority;
    private Optional<Peer> leader = Optional.empty();
    private Deadline nextSurvey = Deadline.after(RETRY_DELAY);
    private Deadline nextOpening = Deadline.after(Duration.ZERO);
    private int leftOut;
    private String lastWarning = "";

    /** @param neighbours null for a hub that runs alone */
    Supervisor(DataFolder folder, RaftNode node, @Nullable Neighbours neighbours) {
        this.folder = folder;
        this.node = node;
        this.neighbours = neighbours;
    }

    /** Why the log takes nothing, until it has been opened again. */
    Optional<String> logFailure() {
        return Optional.ofNullable(logFailure);
    }

    /** Why this hub must stop. */
    Optional<String> fatal() {
        return Optional.ofNullable(fatal);
    }

    /** As {@link Survey#hasNoMajority} in the last survey, while this hub knows of no leader. */
    boolean foundNoMajority() {
        return noMajority;
    }

    void logFailed(Throwable cause) {
        if (logFailure == null) {
            logFailure = "the hub cannot write to its disk: " + Text.describe(Tasks.rootCause(cause));
            LOG.error(
                    "This hub refuses changes until it can write to {}: {}",
                    folder.path(),
                    Text.describe(Tasks.rootCause(cause)));
        }
    }

    void stop(String why, @Nullable Throwable cause) {
        if (fatal == null) {
            LOG.error("This hub cannot go on: {}", why, cause);
            fatal = why;
        }
    }

    void run() throws InterruptedException {
        while (fatal == null) {
            try {
                step();
            } catch (IOException | HubStartException e) {
                warn("Could not open the log in " + folder.path() + ", and will try again: " + Text.describe(e));
            }
            Thread.sleep(INTERVAL);
        }
    }

    private synchronized boolean isEmpty() {
        return folder.identity().cluster() == null;
    }

    private void step() throws IOException, InterruptedException {
        if (neighbours != null && isEmpty()) {
            switch (neighbours.survey(List.of()).formation()) {
                case Survey.Formation.Form(UUID cluster, List<Peer> founders) -> enter(cluster, founders);
                case Survey.Formation.Wait(String why) -> warn(why);
            }
            return;
        }
        if (neighbours != null) {
            watchLeader(neighbours);
        }
        if ((logFailure != null || !node.isRunning()) && fatal == null && nextOpening.hasPassed()) {
            nextOpening = Deadline.after(RETRY_DELAY);
            reopen();
        }
    }

    /** Gives the folder to a cluster, unless that has it already. */
    synchronized void enter(UUID cluster, List<Peer> founders) throws IOException {
        if (isEmpty()) {
            folder.assignTo(cluster, founders, null);
            node.takePart();
        } else if (!cluster.equals(folder.identity().cluster())) {
            throw new IOException("its folder belongs to another cluster");
        }
    }

    private void watchLeader(Neighbours others) throws InterruptedException {
        Optional<Peer> now = node.leader();
        if (now.isPresent()) {
            if (!now.equals(leader)) {
                LOG.info("The leader is {}", now.get().name());
                node.dropConnections();
            }
            leftOut = 0;
            noMajority = false;
            lastWarning = "";
            nextSurvey = Deadline.after(RETRY_DELAY);
        } else if (nextSurvey.hasPassed()) {
            node.dropConnections();
            judge(others.survey(node.peers()));
            nextSurvey = Deadline.after(RETRY_DELAY);
        }
        leader = now;
    }

    private void judge(Survey survey) {
        noMajority = survey.hasNoMajority();
        // The leader may have been added while this hub was down.
        node.admit(survey.ledMembers().stream().flatMap(List::stream).toList());
        // A hub that has been invited knows of no members until the leader reaches it.
        leftOut = survey.isLeftOut() && !node.peers().isEmpty() ? leftOut + 1 : 0;
        if (leftOut == SURVEYS_UNTIL_REMOVED) {
            stop("it has been removed from its cluster. To add it again, first delete " + folder.path(), null);
        }
        survey.otherCluster()
                .ifPresent(other -> stop(folder.path() + ": " + Neighbours.ofAnotherCluster(survey, other), null));
        if (!survey.silent().isEmpty()) {
            warn("This hub knows of no leader, and cannot reach " + survey.silent());
        }
    }

    private void reopen() throws IOException {
        node.close();
        boolean hadFailed = logFailure != null;
        try {
            folder.checkWritable();
            folder.checkAndRepair();
            // The first write may fail before opening has returned.
            logFailure = null;
            node.open();
        } catch (IOException e) {
            logFailed(e);
            throw e;
        }
        if (hadFailed) {
            LOG.info("This hub can write to {} again", folder.path());
        }
    }

    private void warn(String warning) {
        if (!warning.equals(lastWarning) && !Thread.currentThread().isInterrupted()) {
            lastWarning = warning;
            LOG.warn(warning);
        }
    }
}
