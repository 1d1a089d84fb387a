package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import java.util.Locale;

/** The answer to a withdrawal: {@code {outcome, waiting_for}}. */
public final class WithdrawalBody {
    private WithdrawalBody() {}

    public static Object tree(Withdrawal withdrawal) {
        String outcome = withdrawal.outcome().name().toLowerCase(Locale.ROOT);
        return Json.object("outcome", outcome, "waiting_for", withdrawal.waitingFor());
    }

    public static Withdrawal read(JsonValue json) {
        return switch (json.get("outcome").string()) {
            case "confirmed" -> Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
            case "timed_out" -> Withdrawal.timedOut(json.get("waiting_for").list(JsonValue::string));
            default -> Withdrawal.of(Withdrawal.Outcome.UNCONFIRMED);
        };
    }
}
