package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import java.util.LinkedHashMap;
import java.util.Map;

/** Checks who accepted which credential. */
final class Credentials {
    private Credentials() {}

    /** Once a hub has accepted a credential, no hub that did so before it accepts one that is sent later. */
    static void checkOneHub(History history, Verdict verdict) {
        Map<String, Long> firstAccepted = new LinkedHashMap<>();
        for (Event accepted : history.of(Kind.ACCEPTED)) {
            long began = firstAccepted.computeIfAbsent(accepted.get("hub"), hub -> accepted.at());
            boolean succeeded =
                    firstAccepted.values().stream().anyMatch(other -> began < other && other < accepted.from());
            verdict.expect(!succeeded, "another hub had taken over", accepted);
        }
    }

    static void checkKept(History history, Verdict verdict) {
        for (Event renewal : history.of(Kind.ACCEPTED, Kind.REFUSED)) {
            verdict.expect(renewal.kind() == Kind.ACCEPTED, "its owner must register again", renewal);
        }
    }

    static void checkForgeries(History history, Verdict verdict) {
        for (Event forgery : history.of(Kind.FORGERY)) {
            verdict.expect(forgery.number("status") >= 400, "the hub obeyed", forgery);
        }
    }
}
