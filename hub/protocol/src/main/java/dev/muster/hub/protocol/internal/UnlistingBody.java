package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.Unlisting;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The answer to an operator's change that unlists: a withdrawal's fields, and {@code endpoints}. */
public record UnlistingBody(List<Unlisting.Unlisted> endpoints, Withdrawal withdrawal) implements Unlisting {
    /** One of {@link Unlisting#endpoints()}. */
    public record Unlisted(String service, String id) implements Unlisting.Unlisted {}

    @Override
    public String toJson() {
        Map<String, @Nullable Object> tree = WithdrawalBody.tree(withdrawal);
        tree.put("endpoints", tree(endpoints));
        return Json.text(tree);
    }

    public static Object tree(List<Unlisting.Unlisted> endpoints) {
        return endpoints.stream()
                .map(endpoint -> Json.object("service", endpoint.service(), "id", endpoint.id()))
                .toList();
    }

    public static UnlistingBody read(JsonValue json) {
        return new UnlistingBody(readEndpoints(json), WithdrawalBody.read(json));
    }

    public static List<Unlisting.Unlisted> readEndpoints(JsonValue json) {
        return json.get("endpoints")
                .list(endpoint -> new Unlisted(
                        endpoint.get("service").parsed(Rules::checkService),
                        endpoint.get("id").parsed(Rules::checkId)));
    }
}
