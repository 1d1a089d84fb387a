package dev.muster.tests.torture.history;

/** Where the hubs of a run keep their state. */
public enum Store {
    /** A hub and its standby, on three etcd members. */
    ETCD,
    /** One hub, on its own disk. */
    DISK,
    /** Three hubs, each on its own disk. */
    CLUSTER
}
