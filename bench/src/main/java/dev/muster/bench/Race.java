package dev.muster.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** Runs contenders in turn, round after round, so that a change in the machine's speed falls on all alike. */
final class Race {
    static final int ROUNDS = 5;
    private static final int WARM_UP_ROUNDS = 3;

    private final Map<List<String>, List<Double>> figures = new HashMap<>();

    private Race() {}

    /** Each contender has a server and a client process of {@code side}, whose client answers a work's name with a figure. */
    static Race run(Class<?> side, int heapMegabytes, Collection<String> contenders, List<String> works)
            throws IOException {
        List<Process> processes = new ArrayList<>();
        Map<String, Process> clients = new LinkedHashMap<>();
        Race race = new Race();
        try {
            for (String name : contenders) {
                processes.add(start(Jvm.command(heapMegabytes, side, name)));
                processes.add(start(Jvm.command(heapMegabytes, side, name, nextLine(processes.getLast()))));
                clients.put(name, processes.getLast());
            }
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                System.err.println(round < 0 ? "warming up" : "round " + (round + 1) + " of " + ROUNDS);
                for (String work : works) {
                    for (Map.Entry<String, Process> client : clients.entrySet()) {
                        double figure = measure(client.getValue(), work);
                        if (round >= 0) {
                            race.of(client.getKey(), work).add(figure);
                        }
                    }
                }
            }
        } finally {
            processes.forEach(Process::destroy);
        }
        return race;
    }

    List<Double> of(String contender, String work) {
        return figures.computeIfAbsent(List.of(contender, work), key -> new ArrayList<>());
    }

    /** The median and the range of the ratios within each round. */
    String ratio(String ours, String theirs, String work) {
        return Figures.spread("%.2f", Figures.ratios(of(ours, work), of(theirs, work)));
    }

    static String conditions() {
        return "over loopback TCP; Java %s, %d cores, grpc-java %s; median (range) of %d rounds"
                .formatted(
                        Runtime.version().feature(),
                        Runtime.getRuntime().availableProcessors(),
                        io.grpc.ManagedChannel.class.getPackage().getImplementationVersion(),
                        ROUNDS);
    }

    /** A side's own loop: answers each line of standard input, and ends the process with that. */
    static void answer(Function<String, Callable<Double>> works) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            System.out.println(works.apply(line).call());
        }
        System.exit(0);
    }

    /** A server's: says where it is, and ends the process with its input. */
    static void serveAt(String address) throws IOException {
        System.out.println(address);
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }

    private static Process start(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static double measure(Process client, String work) throws IOException {
        client.getOutputStream().write((work + "\n").getBytes(UTF_8));
        client.getOutputStream().flush();
        return Double.parseDouble(nextLine(client));
    }

    private static String nextLine(Process process) throws IOException {
        String line = process.inputReader(UTF_8).readLine();
        if (line == null) {
            throw new IOException("a contender's process ended");
        }
        return line;
    }
}
