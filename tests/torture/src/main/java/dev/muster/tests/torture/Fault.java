package dev.muster.tests.torture;

import static dev.muster.tests.torture.Victim.ACTIVE_HUB;
import static dev.muster.tests.torture.Victim.ALL_OF_ETCD;
import static dev.muster.tests.torture.Victim.CALLER;
import static dev.muster.tests.torture.Victim.CLERKS;
import static dev.muster.tests.torture.Victim.ETCD_MEMBER;
import static dev.muster.tests.torture.Victim.MORTAL_CALLER;
import static dev.muster.tests.torture.Victim.MORTAL_PROVIDER;
import static dev.muster.tests.torture.Victim.PROVIDER;
import static dev.muster.tests.torture.Victim.STANDBY_HUB;

import java.util.List;

/**
 * The kinds of fault, and whom each is tried on. A victim that is named twice is struck twice as often. For hubs on the disk
 * store, {@link HubFaults} chooses.
 */
enum Fault {
    /** The process stays down for the length of the fault. */
    KILL(
            ACTIVE_HUB,
            STANDBY_HUB,
            ETCD_MEMBER,
            ETCD_MEMBER,
            ALL_OF_ETCD,
            MORTAL_PROVIDER,
            MORTAL_PROVIDER,
            MORTAL_CALLER),
    TERM(ACTIVE_HUB, STANDBY_HUB, MORTAL_PROVIDER, MORTAL_PROVIDER, MORTAL_PROVIDER, MORTAL_CALLER),
    PAUSE(ACTIVE_HUB, STANDBY_HUB, ETCD_MEMBER, PROVIDER, PROVIDER, CALLER),
    /** A client's connections to the hubs, or a hub's to etcd or the other members, stay open and carry nothing. */
    PARTITION(ACTIVE_HUB, ETCD_MEMBER, PROVIDER, CALLER, CLERKS),
    /** The same connections are reset. */
    REFUSE(ACTIVE_HUB, PROVIDER, CALLER),
    /** Connections to a node carry nothing. */
    CUT_NODE(PROVIDER, CALLER),
    DROP_ANSWERS(ACTIVE_HUB, ACTIVE_HUB, PROVIDER, CALLER, CLERKS),
    DELAY_ANSWERS(ACTIVE_HUB, PROVIDER, CALLER),
    SLOW_READERS(ACTIVE_HUB, ACTIVE_HUB),
    /** The connections between a member and one other carry nothing. */
    CUT_LINK,
    /** A member reaches no other, though they reach it. */
    CUT_OUTGOING,
    /** No other member reaches it, though it reaches them. */
    CUT_INCOMING,
    /** A member is killed and comes back with an empty folder. It is then removed, and added again. */
    LOSE_DISK,
    /** A running member is removed, and once it has stopped it is added again. */
    REMOVE_MEMBER,
    /** A fourth member is added, and then the victim is removed. */
    ADD_MEMBER;

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    final List<Victim> victims;

    Fault(Victim... victims) {
        this.victims = List.of(victims);
    }
}
