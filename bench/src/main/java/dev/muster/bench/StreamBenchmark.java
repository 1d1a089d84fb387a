package dev.muster.bench;

import java.io.IOException;
import java.util.List;

/** Streams of 64-byte items, one and a thousand at once, beside grpc-java's server streaming. */
public final class StreamBenchmark {
    private StreamBenchmark() {}

    public static void main(String[] args) throws IOException {
        List<String> contenders = List.of("muster", "grpc-direct", "grpc-default");
        List<String> counts = List.of("1", "1000");
        Race race = Race.run(Side.class, 1024, contenders, counts);
        System.out.println("64-byte items a second " + Race.conditions());
        System.out.printf("%-14s %-40s %s%n", "", "1 stream", "1,000 streams");
        contenders.forEach(name -> System.out.printf(
                "%-14s %-40s %s%n",
                name, Figures.spread("%,.0f", race.of(name, "1")), Figures.spread("%,.0f", race.of(name, "1000"))));
        for (String peer : contenders.subList(1, 3)) {
            System.out.printf(
                    "muster over %-13s %-28s %s%n",
                    peer, race.ratio("muster", peer, "1"), race.ratio("muster", peer, "1000"));
        }
    }
}
