package dev.muster.cli.watch;

import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A service as a View showed it at one moment. */
public record ServiceList(String service, Update update, View.Status status) {
    /** One line of {@code muster watch --json}. */
    public String toJson() {
        Map<String, @Nullable Object> tree = DiscoveryJson.tree(update);
        tree.put("status", status);
        tree.put("service", service);
        return Json.text(tree);
    }
}
