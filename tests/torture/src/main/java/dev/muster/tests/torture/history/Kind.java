package dev.muster.tests.torture.history;

/** The kinds of event, each with its facts. {@code from} is when something began that ended at the event's time. */
public enum Kind {
    /** The {@code store} of the run's hubs. */
    STORE,
    /** {@code from}, {@code fault}, and the {@code target} that it struck. */
    FAULT,
    /** A process does its job; a hub has taken the store. */
    SERVING,
    /** A process ended with a {@code status}, and was {@code asked} to or not. */
    EXIT,
    /** An {@code error} that nothing caught. */
    CRASH,
    /** A clerk tried to list an {@code id} under a {@code label}, or with none to delete it: {@code from}, {@code acknowledged}. */
    WRITE,
    /** The labels in each service, on a hub that had every acknowledged write: {@code from}. */
    AUDIT,
    /** A {@code hub} gave these {@code labels} at a {@code revision}, and had {@code caught_up} first or not: {@code from}. */
    LOOKUP,
    /** A {@code hub} accepted a credential: {@code from}. */
    ACCEPTED,
    /** A hub refused a credential that nothing had replaced: {@code answer}. */
    REFUSED,
    /** A {@code request} under a replaced credential or epoch got a {@code status}. */
    FORGERY,
    /** A caller's View of a {@code service} changed to these {@code labels}. */
    VIEW,
    /** A {@code call} is about to be made. */
    CALL,
    /** A handler is about to run a {@code call}. */
    RAN,
    /** A handler is about to return from a {@code call}. */
    FINISHED,
    /** A {@code call} ended: {@code outcome}, {@code detail}. */
    ANSWER,
    /** A provider is about to list an endpoint under a new {@code label}. */
    LISTING,
    /** A caller has made its {@code pick} of this number, of the {@code label} in a {@code service}. */
    PICK,
    /** A caller is about to close a {@code pick}. */
    RELEASE,
    /** A provider withdrew an {@code id} and {@code label} from a {@code service}: {@code from}, {@code outcome}, {@code detail}. */
    WITHDRAWAL,
    /** A process's {@code threads}, {@code sockets} and {@code heap_kib}; a caller adds its Views. */
    REPORT,
    /** A report or an audit at rest, before any fault. */
    BEFORE,
    /** The same, after the last. */
    AFTER
}
