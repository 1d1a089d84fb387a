package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Store;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** What must hold in every history. */
public enum Promise {
    REGISTRATIONS_KEPT("no acknowledged registration is lost", Ledger::check),
    ONE_HUB("never two hubs accept credentials", Credentials::checkOneHub),
    CREDENTIALS_KEPT("a credential outlasts every restart and election", Credentials::checkKept),
    REVISIONS_RISE("no revision falls, and each means one list on every hub", Revisions::check),
    STALE_REFUSED("no stale credential or epoch changes anything", Credentials::checkForgeries),
    NO_FALSE_EVICTION("the hub's trouble evicts no live instance", Evictions::check),
    CALLS_ACCOUNTED_FOR("every call is answered or reported, and none runs twice", Calls::check),
    CONFIRMED_IS_TRUE("no pick is open at, or begun after, a confirmed withdrawal", Withdrawals::check),
    VIEWS_CONVERGE("every View converges", AtRest::checkViews),
    NO_LEAK("threads, sockets and memory return to their baseline", AtRest::checkGauges),
    NO_CRASH("nothing throws uncaught, and only a hub that lost etcd ends unasked", Crashes::check);

    private final String text;

    @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
    private final BiConsumer<History, Verdict> check;

    Promise(String text, BiConsumer<History, Verdict> check) {
        this.text = text;
        this.check = check;
    }

    /** Those that are made for hubs on this store. */
    public static List<Promise> on(Store store) {
        Set<Promise> notMade = store == Store.ETCD ? Set.of(CREDENTIALS_KEPT, REVISIONS_RISE) : Set.of(ONE_HUB);
        return Stream.of(values()).filter(promise -> !notMade.contains(promise)).toList();
    }

    public Verdict judge(History history) {
        Verdict verdict = new Verdict(text);
        check.accept(history, verdict);
        return verdict;
    }
}
