package dev.muster.node.runtime;

import dev.muster.discovery.Withdrawal;
import dev.muster.node.WorkerId;
import java.util.List;
import java.util.Map;

/** What a node's shutdown came to. */
public interface ShutdownReport {
    /** How leaving each service ended, by name. */
    Map<String, Withdrawal> withdrawals();

    /** The requests that were in flight when the drain began, and finished. */
    long finished();

    /** The requests that were turned away during the shutdown. None of them ran, and callers that wait for an answer were told so. */
    long refused();

    /**
     * The sends among those refused, whose senders were not told: those that the deadline cut off, and those of Rust peers. A
     * report that does not tell them apart gives all that were refused.
     */
    default long lostSends() {
        return refused();
    }

    /** By handler name, the requests still running, or with their reply unwritten, at the deadline. */
    Map<String, Integer> abandoned();

    /** The ends of streams on this node that had not finished. Their other ends were told. */
    int cutStreams();

    /** The payloads that the application had staged, and that a holder of a reference had yet to pull. */
    int unpulledPayloads();

    /** Memory registered for RDMA that is left allocated, because its transport could not show that it had let go of it. */
    long unreleasedBytes();

    /** The Muster peers that did not answer the goodbye, and so may have calls of unknown outcome, or sends that never arrived. */
    List<WorkerId> silentPeers();
}
