package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.IntStream;

/** A server that also lists a service's endpoints. */
interface HttpRegistry extends WriteTarget {
    int SERVICES = 1000;
    int ENDPOINTS = 10_000;
    Duration LONG_TTL = Duration.ofHours(1);

    /** With {@code %s} for the service. */
    String lookupPath();

    /** Endpoint {@code n} is in service {@code n / 10}. Its address is only data. */
    static Endpoint endpoint(int n) {
        return Endpoint.of("10.0." + n / 10_000 + ".1", 1 + n % 10_000)
                .withId("e" + n + "x")
                .withMetadata("zone", "a");
    }

    static String service(int n) {
        return "s" + n / 10;
    }

    /** Registers endpoints from 0 up, and reads each service back. */
    default void fill(int endpoints) throws Exception {
        Writers.overHttp(this, endpoints).writeEachOnce();
        check(lookupPath(), endpoints);
    }

    default void check(String path, int endpoints) throws IOException {
        check(port(), path, endpoints);
    }

    static void check(int port, String path, int endpoints) throws IOException {
        try (BareHttp http = new BareHttp(port)) {
            for (int n = 0; n < endpoints; n += 10) {
                String body = http.get(path.formatted(service(n)));
                if (!IntStream.range(n, n + 10)
                        .allMatch(member -> body.contains(endpoint(member).id()))) {
                    throw new IllegalStateException("a wrong list of " + service(n) + ": " + body);
                }
            }
        }
    }
}
