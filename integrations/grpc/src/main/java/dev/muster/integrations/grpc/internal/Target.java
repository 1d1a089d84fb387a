package dev.muster.integrations.grpc.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import io.grpc.Metadata;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code muster:///SERVICE} target says.
 *
 * @param policy null to leave it to the channel's load-balancing policy
 * @param hashHeader the header whose value is a call's key for consistent hashing
 */
record Target(
        String service,
        @Nullable String zone,
        @Nullable BalancingPolicy policy,
        Metadata.@Nullable Key<String> hashHeader) {
    private static final List<String> PARAMETERS = List.of("zone", "balance", "hash_header");

    /** No message shows the target, since a registry's URI and its password may have been put there by mistake. */
    static Target parse(URI target) {
        String path = target.getPath();
        if (target.getRawAuthority() != null || target.getRawFragment() != null || path == null || path.isEmpty()) {
            throw new MalformedException("a Muster target is muster:///SERVICE, with three slashes");
        }
        if (path.contains(":") || path.contains("@")) {
            throw new MalformedException(
                    "a Muster target is muster:///SERVICE, with no host or port. If the target had no"
                            + " scheme, gRPC has lost its DNS resolver: a shaded jar must merge the files in META-INF/services");
        }
        Map<String, String> parameters = parameters(target.getRawQuery());
        String policy = parameters.get("balance");
        String header = parameters.get("hash_header");
        return new Target(
                Rules.checkService(path.substring(1)),
                parameters.get("zone"),
                policy == null ? null : BalancingPolicy.parse(policy),
                header == null ? null : Metadata.Key.of(header, Metadata.ASCII_STRING_MARSHALLER));
    }

    private static Map<String, String> parameters(@Nullable String query) {
        Map<String, String> parameters = new HashMap<>();
        for (String pair : query == null ? new String[0] : query.split("&", -1)) {
            String name = pair.matches("\\w+=.*") ? pair.substring(0, pair.indexOf('=')) : "";
            if (!PARAMETERS.contains(name)) {
                throw new MalformedException("unknown parameter" + (name.isEmpty() ? "" : " " + Text.quote(name))
                        + ": muster:///SERVICE takes " + String.join(", ", PARAMETERS));
            }
            String value = Text.percentDecode(pair.substring(name.length() + 1));
            if (value.isEmpty() || parameters.put(name, value) != null) {
                throw new MalformedException("the target's parameter " + name + " needs one value");
            }
        }
        return parameters;
    }

    /** The endpoints that can be dialled, as this target would have them picked. */
    Selection select(View view, BalancingPolicy channelsPolicy) {
        Selection all = view.where(endpoint -> endpoint.port() != 0).using(requireNonNullElse(policy, channelsPolicy));
        return zone == null ? all : all.prefer("zone", zone);
    }

    @Nullable
    String keyOf(Metadata headers) {
        return hashHeader == null ? null : headers.get(hashHeader);
    }
}
