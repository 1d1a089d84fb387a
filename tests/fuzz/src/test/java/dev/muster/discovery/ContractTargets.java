package dev.muster.discovery;

import static dev.muster.tests.fuzz.Target.require;
import static dev.muster.tests.fuzz.Target.requireSame;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.tests.fuzz.Samples;
import dev.muster.tests.fuzz.Target;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The values of the discovery contract. An endpoint's JSON is also what Redis stores. */
public final class ContractTargets {
    private static final String OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");

    private ContractTargets() {}

    public static List<Target<?>> all() {
        return List.of(
                Target.ofJson("discovery/json", json -> json, JsonValue::tree)
                        .comparedBy(JsonValue::toJson)
                        .fromBytes(Json.bytes(Json.object("a", List.of(1, -2.5e300, true, "é\n😀"), "b", null)))
                        .fromText("[1e2147483640, 12345678901234567890123, \"\\ud83d\\ude00\"]"),
                Target.ofBytes("discovery/snapshot", Snapshot::decode)
                        .writtenBy(Snapshot::encode)
                        .fromText(Target.fixture("discovery/api", "snapshot-v1.json")),
                Target.ofText("discovery/address", Endpoint::parse)
                        .printedBy(Endpoint::address)
                        .fromText("192.0.2.1:80", "[fe80::1%eth0]:1", "[::ffff:192.0.2.1]:2", "web.example:65535"),
                Target.ofText("discovery/host", Hosts::literal)
                        .obeying((input, literal) -> checkHost(new String(input, UTF_8), literal))
                        .fromText("192.0.2.255", "0.10.199.249", "192.0.2.01", "192.0.2.256", "1.2.3", "::1", "a.1"),
                Target.ofText("discovery/endpoint", Endpoint::fromJson)
                        .printedBy(Endpoint::toJson)
                        .from(Samples.ENDPOINT),
                Target.ofText("discovery/update", Update::fromJson)
                        .printedBy(Update::toJson)
                        .from(Update.of("g", 41, List.of(Samples.ENDPOINT, Endpoint.parse("[::1]:1")))),
                Target.ofText("discovery/duration", Durations::parse)
                        .obeying((input, duration) -> require(!duration.isNegative(), "no duration overflows"))
                        .fromText("500ms", "1.5s", "2m", "999999999.999h"),
                Target.ofText("discovery/percent", Text::percentDecode)
                        .printedBy(Text::percentEncode)
                        .from("a b+é/😀"),
                Target.ofText("discovery/uri", ContractTargets::readUri)
                        .printedBy(RegistryUri::toString)
                        .comparedBy(uri -> List.of(uri.scheme(), uri.hosts(1), uri.path()))
                        .fromText(
                                "memory:",
                                "redis+sentinel://u:p%40@a,[::1]:2/master/3?poll=1s&max_watches=4",
                                "consul://192.0.2.1?token_file=a%20b"));
    }

    private static void checkHost(String host, Optional<InetAddress> literal) {
        if (!host.contains(":")) {
            requireSame(
                    Optional.of(host).filter(IPV4.asMatchPredicate()),
                    literal.map(InetAddress::getHostAddress),
                    "an IPv4 address is four plain octets");
        }
        if (literal.isPresent() || host.matches("[0-9.]*")) {
            requireSame(literal.isPresent(), Hosts.isValid(host), "numbers are a host only as an address");
        }
    }

    /** Goes as far as the path of a file, which is never opened. */
    private static RegistryUri readUri(String text) {
        RegistryUri uri = RegistryUri.parse(text);
        uri.hosts(1);
        UriOptions options = new UriOptions(uri, "poll", "max_watches", "token_file");
        options.duration("poll", Lease.DEFAULT_TTL, Lease.DEFAULT_TTL.dividedBy(1000));
        options.number("max_watches", 1);
        options.file("token_file");
        options.login();
        return uri;
    }
}
