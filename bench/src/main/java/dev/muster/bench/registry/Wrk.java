package dev.muster.bench.registry;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Lookups by {@code wrk -t1 -c64}, which goes through the first 1,000 services in turn. */
final class Wrk {
    static final String WORK = "lookups";

    private static final String SCRIPT = """
            local requests, turn = {}, 0
            function init(args)
              for i = 1, 1000 do requests[i] = wrk.format("GET", string.format(args[1], "s" .. (i - 1))) end
            end
            function request()
              turn = turn % 1000 + 1
              return requests[turn]
            end
            """;

    private Wrk() {}

    /** Of one request at a time, for a second. */
    static double medianMicroseconds(int port) throws InterruptedException {
        try (Child wrk =
                Child.start(List.of("wrk", "-t1", "-c1", "-d1", "--latency", "http://127.0.0.1:" + port), Map.of())) {
            wrk.awaitLine("Latency Distribution");
            String median = wrk.awaitLine("50%").replace("50%", "").strip();
            return Double.parseDouble(median.replaceAll("[a-z]", ""))
                    * (median.endsWith("us") ? 1 : median.endsWith("ms") ? 1e3 : 1e6);
        }
    }

    /** Throws if any answer is an error. The path has {@code %s} for the service. */
    static Map<String, Double> run(int port, String path, int seconds, String... headers) throws InterruptedException {
        try (Scratch scratch = new Scratch()) {
            List<String> command = new ArrayList<>(
                    List.of("wrk", "-t1", "-c64", "-d" + seconds, "--timeout", "10", "-H", "Accept: application/json"));
            Stream.of(headers).forEach(header -> command.addAll(List.of("-H", header)));
            command.addAll(List.of(
                    "-s", scratch.write("cycle.lua", SCRIPT).toString(), "http://127.0.0.1:" + port, "--", path));
            try (Child wrk = Child.start(command, Map.of())) {
                if (wrk.awaitExit() != 0
                        || wrk.out().stream()
                                .anyMatch(line -> line.contains("Non-2xx") || line.contains("Socket errors"))) {
                    throw new IllegalStateException("lookups failed: " + wrk);
                }
                return Map.of(
                        WORK, Double.parseDouble(wrk.awaitLine("Requests/sec:").replaceAll("[^0-9.]", "")));
            }
        }
    }
}
