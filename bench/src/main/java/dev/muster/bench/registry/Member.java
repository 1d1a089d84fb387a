package dev.muster.bench.registry;

import java.io.IOException;

/** One server of a {@link Cluster}. */
interface Member extends WriteTarget {
    /** Waits until it serves as a part of its cluster. */
    void awaitReady() throws IOException;

    boolean leads() throws IOException;
}
