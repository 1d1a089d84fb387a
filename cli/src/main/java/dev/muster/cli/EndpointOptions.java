package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What an endpoint has beside its address. */
final class EndpointOptions {
    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "Tells it from the service's others (default: the address).")
    @Nullable
    String id;

    @Option(names = "--weight", paramLabel = "N", description = "Its share of picks, 0 to 65535 (default 100).")
    int weight = Endpoint.DEFAULT_WEIGHT;

    @Option(names = "--meta", paramLabel = "K=V", description = "A metadata pair; may be repeated.")
    List<String> metadata = new ArrayList<>();

    Endpoint at(String address) {
        Map<String, String> pairs = new HashMap<>();
        for (String pair : metadata) {
            int equals = pair.indexOf('=');
            if (equals < 1) {
                throw new MalformedException("--meta " + Text.quote(pair) + " must be KEY=VALUE");
            }
            if (pairs.put(pair.substring(0, equals), pair.substring(equals + 1)) != null) {
                throw new MalformedException("--meta repeats the key " + Text.quote(pair.substring(0, equals)));
            }
        }
        Endpoint endpoint = Endpoint.parse(address).withWeight(weight).withMetadata(pairs);
        return id == null ? endpoint : endpoint.withId(id);
    }
}
