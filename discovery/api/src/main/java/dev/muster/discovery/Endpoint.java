package dev.muster.discovery;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One instance of a service. Immutable; every way to make one throws {@link MalformedException} for a broken rule. */
public final class Endpoint {
    /** The weight of an endpoint that states none. */
    public static final int DEFAULT_WEIGHT = 100;

    private static final Pattern ADDRESS = Pattern.compile("(?:\\[([^\\]:]*+:[^\\]]*+)]|([^:\\[\\]]+)):([0-9]{1,9})");

    private final String id;
    private final String host;
    private final int port;
    private final int weight;
    private final Map<String, String> metadata;

    private Endpoint(String id, String host, int port, int weight, Map<String, String> metadata) {
        this.id = id;
        this.host = host;
        this.port = port;
        this.weight = weight;
        this.metadata = metadata;
    }

    /**
     * An endpoint whose id is its address. {@code host} is a name or an IP address, without brackets. It is put in canonical
     * form, and the id has no trailing dot, so every spelling of an address gives the same id.
     */
    public static Endpoint of(String host, int port) {
        String canonical = Hosts.canonical(host);
        Rules.checkPort(port);
        String id = Rules.checkId(Hosts.addressWithoutDot(canonical, port));
        return new Endpoint(id, canonical, port, DEFAULT_WEIGHT, Map.of());
    }

    /** Reads {@code host:port} or {@code [v6]:port}. */
    public static Endpoint parse(String address) {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches() || address.contains("@")) {
            throw new MalformedException(
                    Text.quote(Text.withoutSecrets(address)) + " is not an address: write HOST:PORT or [IPV6]:PORT");
        }
        return of(requireNonNullElse(parts.group(1), parts.group(2)), Integer.parseInt(parts.group(3)));
    }

    /** Reads what {@link #toJson()} writes. Only {@code host} and {@code port} are required. */
    public static Endpoint fromJson(String json) {
        return DiscoveryJson.readEndpoint(Json.parse(json));
    }

    /** Tells this instance from the others of its service. */
    public String id() {
        return id;
    }

    public String host() {
        return host;
    }

    /** The port; 0 only for a peer that listens on no IP port, which cannot be dialled by {@link #address()}. */
    public int port() {
        return port;
    }

    /** This endpoint's share of picks, relative to the others'. With 0 it is listed but never picked. */
    public int weight() {
        return weight;
    }

    /** The metadata, unmodifiable and sorted by key. */
    public Map<String, String> metadata() {
        return metadata;
    }

    /** What to dial, such as {@code 10.0.0.1:80} or {@code [::1]:80}. */
    public String address() {
        return Hosts.address(host, port);
    }

    /** A copy with an id of 1 to 256 printable characters. */
    public Endpoint withId(String id) {
        return new Endpoint(Rules.checkId(id), host, port, weight, metadata);
    }

    /** A copy with a weight from 0 to 65535. */
    public Endpoint withWeight(int weight) {
        return new Endpoint(id, host, port, Rules.checkWeight(weight), metadata);
    }

    /** A copy with exactly this metadata: at most 64 pairs, and 8 KiB of UTF-8 in all. */
    public Endpoint withMetadata(Map<String, String> metadata) {
        SortedMap<String, String> copy = new TreeMap<>(metadata);
        Rules.checkMetadata(copy);
        return new Endpoint(
                id, host, port, weight, copy.size() < 2 ? Map.copyOf(copy) : Collections.unmodifiableMap(copy));
    }

    /** A copy with one metadata pair added or replaced. */
    public Endpoint withMetadata(String key, String value) {
        Map<String, String> extended = new HashMap<>(metadata);
        extended.put(key, value);
        return withMetadata(extended);
    }

    /** A JSON object of {@code id}, {@code host}, {@code port}, {@code weight} and {@code metadata}. */
    public String toJson() {
        return Json.text(DiscoveryJson.tree(this));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Endpoint that
                && id.equals(that.id)
                && host.equals(that.host)
                && port == that.port
                && weight == that.weight
                && metadata.equals(that.metadata);
    }

    @Override
    public int hashCode() {
        return Objects.hash(id, host, port, weight, metadata);
    }

    @Override
    public String toString() {
        return id.equals(address()) ? id : id + "@" + address();
    }
}
