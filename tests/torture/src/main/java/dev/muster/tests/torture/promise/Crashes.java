package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Store;

/** Checks how processes and threads ended. */
final class Crashes {
    private Crashes() {}

    static void check(History history, Verdict verdict) {
        history.of(Kind.CRASH).forEach(crash -> verdict.expect(false, "it threw", crash));
        boolean mayBeFenced = history.store() == Store.ETCD;
        for (Event exit : history.of(Kind.EXIT)) {
            boolean fenced = mayBeFenced && exit.role().equals("hub") && exit.number("status") == 0;
            verdict.expect(fenced || Boolean.parseBoolean(exit.get("asked")), "it ended", exit);
        }
    }
}
