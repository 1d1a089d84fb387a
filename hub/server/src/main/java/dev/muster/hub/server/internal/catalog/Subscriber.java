package dev.muster.hub.server.internal.catalog;

import java.util.concurrent.Executor;

/** Hears the changes of one service. */
public interface Subscriber {
    /** Where it is called. The executor runs tasks one at a time, in order, and never inside {@code execute}. */
    Executor executor();

    void changed(ChangeBatch batch);

    /** Changes came faster than its executor took them, and some were dropped. It must subscribe again. */
    void missedChanges();
}
