package dev.muster.bench;

import java.io.IOException;
import java.util.List;
import java.util.Set;

/** Calls that echo 64 bytes, beside grpc-java's. */
public final class CallBenchmark {
    private CallBenchmark() {}

    public static void main(String[] args) throws IOException {
        Set<String> contenders = Contender.all().keySet();
        Race race = Race.run(Side.class, 256, contenders, List.of("throughput", "latency"));
        System.out.println("64-byte calls " + Race.conditions());
        System.out.printf("%-14s %-32s %s%n", "", "calls/s, " + Side.IN_FLIGHT + " in flight", "round trip p50, us");
        contenders.forEach(name -> System.out.printf(
                "%-14s %-32s %s%n",
                name,
                Figures.spread("%,.0f", race.of(name, "throughput")),
                Figures.spread("%.0f", race.of(name, "latency"))));
        System.out.println(
                "calls/s, muster over grpc-direct:     " + race.ratio("muster", "grpc-direct", "throughput"));
        System.out.println("round trip, muster over grpc-default: " + race.ratio("muster", "grpc-default", "latency"));
    }
}
