package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The answer to a withdrawal: {@code {outcome, waiting_for, reason?}}. */
public final class WithdrawalBody {
    private WithdrawalBody() {}

    public static Map<String, @Nullable Object> tree(Withdrawal withdrawal) {
        String outcome = withdrawal.outcome().name().toLowerCase(Locale.ROOT);
        Map<String, @Nullable Object> tree = Json.object("outcome", outcome, "waiting_for", withdrawal.waitingFor());
        withdrawal.reason().ifPresent(reason -> tree.put("reason", reason));
        return tree;
    }

    public static Withdrawal read(JsonValue json) {
        List<String> callers = json.get("waiting_for").listOrEmpty(JsonValue::string);
        Optional<String> reason = json.get("reason").optional(JsonValue::string);
        return switch (json.get("outcome").string()) {
            case "confirmed" -> Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
            case "timed_out" ->
                reason.map(why -> Withdrawal.timedOut(callers, why)).orElseGet(() -> Withdrawal.timedOut(callers));
            default -> Withdrawal.unconfirmed(callers, reason.orElse("the hub is too old to say why: upgrade it"));
        };
    }
}
