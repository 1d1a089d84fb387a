package dev.muster.bench.node;

import dev.muster.bench.Figures;
import dev.muster.bench.Jvm;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The node beside grpc-java, Rust velo and plain sockets, each as a server and a client process on loopback. */
public final class NodeBenchmarks {
    private static final int WARM_UP_ROUNDS = 3;
    private static final String MUSTER = "Muster";
    private static final String VELO = "velo";
    private static final String GRPC_DIRECT = "grpc-java direct";

    private NodeBenchmarks() {}

    /** Velo runs with one thread and with two, and the better counts. */
    private static Race race(Pairs pairs, List<String> javaContenders, String... works) throws IOException {
        Race race = new Race();
        for (String name : javaContenders) {
            race.add(name, pairs.start(Jvm.command(512, Side.class, name), works));
        }
        for (String threads : List.of("1", "2")) {
            race.add(
                    VELO + ", threads: " + threads,
                    pairs.start(List.of(System.getProperty("muster.velo"), threads), works));
        }
        return race;
    }

    private static void versions(Report report) {
        report.line(
                "grpc-java " + io.grpc.ManagedChannel.class.getPackage().getImplementationVersion() + ", velo 0.21.0");
    }

    public static void calls(Report report) throws Exception {
        try (Pairs pairs = new Pairs()) {
            Race race = race(
                            pairs,
                            List.of(MUSTER, "Muster inline", GRPC_DIRECT, "grpc-java default"),
                            Side.CALLS,
                            Side.ROUND_TRIP,
                            Side.LARGE_CALLS)
                    .add("sockets", pairs.start(Jvm.command(256, PlainSocket.class), Side.ROUND_TRIP))
                    .run(WARM_UP_ROUNDS);
            versions(report);
            report.table("64-byte calls a second, 256 in flight", race, Side.CALLS);
            Figures calls = race.of(MUSTER, Side.CALLS);
            report.atLeast(4, "64-byte calls, over grpc-java direct", calls.over(race.of(GRPC_DIRECT, Side.CALLS)));
            report.atLeast(1.2, "64-byte calls, over velo", calls.over(race.highest(VELO, Side.CALLS)));

            report.table("Round trip, p50, in microseconds", race, Side.ROUND_TRIP);
            Figures inline = race.of("Muster inline", Side.ROUND_TRIP);
            report.atMost(
                    2, "Round trip, inline, over blocking sockets", inline.over(race.of("sockets", Side.ROUND_TRIP)));
            report.atMost(1.2, "Round trip, inline, over velo", inline.over(race.lowest(VELO, Side.ROUND_TRIP)));
            report.atMost(
                    1.2,
                    "Round trip, default handler, over velo",
                    race.of(MUSTER, Side.ROUND_TRIP).over(race.lowest(VELO, Side.ROUND_TRIP)));
            report.atMost(
                    1,
                    "Round trip, default handler, over grpc-java direct",
                    race.of(MUSTER, Side.ROUND_TRIP).over(race.of(GRPC_DIRECT, Side.ROUND_TRIP)));

            report.table("64 KiB calls a second, 16 in flight", race, Side.LARGE_CALLS);
            report.atLeast(
                    1,
                    "64 KiB calls, over velo",
                    race.of(MUSTER, Side.LARGE_CALLS).over(race.highest(VELO, Side.LARGE_CALLS)));
        }
    }

    public static void streams(Report report) throws Exception {
        try (Pairs pairs = new Pairs()) {
            Race race = race(
                            pairs,
                            List.of(MUSTER, GRPC_DIRECT, "grpc-java default"),
                            Side.ONE_STREAM,
                            Side.MANY_STREAMS)
                    .run(WARM_UP_ROUNDS);
            versions(report);
            for (String work : List.of(Side.ONE_STREAM, Side.MANY_STREAMS)) {
                report.table("64-byte items a second, " + work, race, work);
                Figures ours = race.of(MUSTER, work);
                report.atLeast(5, "Items on " + work + ", over grpc-java", ours.over(race.highest("grpc-java", work)));
                report.atLeast(1, "Items on " + work + ", over velo", ours.over(race.highest(VELO, work)));
            }
        }
    }

    public static void transfer(Report report) throws Exception {
        try (Pairs pairs = new Pairs()) {
            Race race = race(pairs, List.of(), Fetches.WORK)
                    .add(MUSTER, pairs.start(Jvm.command(1024, Fetches.class), Fetches.WORK))
                    .add("socket", pairs.start(Jvm.command(1024, PlainSocket.class), Fetches.WORK))
                    .run(WARM_UP_ROUNDS);
            versions(report);
            report.table("MiB a second, 64 MiB at a time", race, Fetches.WORK);
            Figures ours = race.of(MUSTER, Fetches.WORK);
            report.atLeast(0.6, "64 MiB rendezvous, over a plain socket", ours.over(race.of("socket", Fetches.WORK)));
            report.atLeast(1, "64 MiB rendezvous, over velo", ours.over(race.highest(VELO, Fetches.WORK)));
        }
    }

    public static void transports(Report report) throws Exception {
        Race race = new Race();
        try (Pairs pairs = new Pairs()) {
            for (String key : Wires.KEYS) {
                race.add(
                        key,
                        pairs.start(Jvm.command(512, Side.class, key), Side.ROUND_TRIP, Side.CALLS, Side.LARGE_CALLS));
            }
            race.run(WARM_UP_ROUNDS);
        }
        report.table("Round trip, p50, in microseconds", race, Side.ROUND_TRIP);
        report.table("64-byte calls a second, 256 in flight", race, Side.CALLS);
        report.table("64 KiB calls a second, 16 in flight", race, Side.LARGE_CALLS);

        report.atLeast(
                0.2,
                "64 KiB calls on QUIC, over TCP",
                race.of("quic", Side.LARGE_CALLS).over(race.of("tcp", Side.LARGE_CALLS)));
        report.atMost(
                5,
                "Round trip on ZeroMQ, over TCP",
                race.of("zmq", Side.ROUND_TRIP).over(race.of("tcp", Side.ROUND_TRIP)));
        Race closes = new Race();
        Wires.KEYS.forEach(key -> closes.add(
                key, () -> Map.of("reading", Closes.millis(key, false), "stalled", Closes.millis(key, true))));
        closes.run(1);
        report.table("Milliseconds to shut down with 1 MiB queued for a peer that reads", closes, "reading");
        report.table("Milliseconds to shut down with 64 MiB queued for a peer that has stopped", closes, "stalled");
    }
}
