package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import java.util.ArrayList;
import java.util.List;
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
        Endpoint endpoint = Endpoint.parse(address).withWeight(weight).withMetadata(Pairs.parse("--meta", metadata));
        return id == null ? endpoint : endpoint.withId(id);
    }
}
