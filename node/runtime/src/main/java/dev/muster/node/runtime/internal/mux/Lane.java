package dev.muster.node.runtime.internal.mux;

import dev.muster.node.WorkerId;

/** One lane between this node and a peer. Each direction has its own epoch, and its own slots. */
record Lane(WorkerId peer, int version, int number) {
    static String handler(int number) {
        return number == 0 ? "_stream_batch" : "_stream_batch." + number;
    }
}
