package dev.muster.node.runtime;

import dev.muster.discovery.View;
import dev.muster.node.CallException;
import java.time.Duration;

/** A node's counts since it started. Each method reads the present value. The protocol's own messages are left out. */
public interface NodeStats {
    /** The calls and sends that this node made, and that succeeded. */
    long callsSucceeded();

    /** Those that failed this way, after any retries. */
    long callsFailed(CallException.Outcome outcome);

    /** The time that all of those took together. */
    Duration callTime();

    /** The requests whose handler returned. */
    long requestsHandled();

    /** The requests whose handler threw. */
    long requestsFailed();

    /** The requests turned away for a drain or a limit. */
    long requestsRefused();

    /** The peers that this node knows of. */
    int peers();

    /** How many of the services that it calls have a View in this state. */
    int views(View.Status status);
}
