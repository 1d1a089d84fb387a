package dev.muster.tests.torture;

/** What a fault can strike. */
enum Victim {
    /** In a cluster, the leader. */
    ACTIVE_HUB,
    /** In a cluster, a follower. */
    STANDBY_HUB,
    ALL_HUBS,
    ETCD_MEMBER,
    ALL_OF_ETCD,
    /** Any but the first, which is always spared, so that there is a live instance to evict. */
    PROVIDER,
    /** The last one. The others never end, so that what they leak adds up. */
    MORTAL_PROVIDER,
    CALLER,
    MORTAL_CALLER,
    CLERKS
}
