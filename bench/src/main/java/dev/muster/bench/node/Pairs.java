package dev.muster.bench.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.bench.Jvm;
import dev.muster.bench.Race;
import dev.muster.tests.servers.Child;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Contenders' processes. A server prints where it is. Its client is given that as one more argument, and answers each
 * work's name with a figure. Both end with their input.
 */
final class Pairs implements AutoCloseable {
    private final List<Child> children = new ArrayList<>();

    /** Measures one work. */
    interface Works {
        double measure(String work) throws Exception;
    }

    Race.Turn start(List<String> command, String... works) throws IOException {
        String address = nextLine(launch(command));
        Child client =
                launch(Stream.concat(command.stream(), Stream.of(address)).toList());
        return () -> {
            Map<String, Double> figures = new HashMap<>();
            for (String work : works) {
                client.send(work);
                figures.put(work, Double.parseDouble(nextLine(client)));
            }
            return figures;
        };
    }

    private Child launch(List<String> command) {
        children.add(Child.start(command, Map.of()));
        return children.getLast();
    }

    private static String nextLine(Child process) throws IOException {
        try {
            return process.awaitLine("");
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    @Override
    public void close() {
        children.forEach(Child::close);
    }

    /** A client's own loop. */
    static void answer(Works works) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            System.out.println(works.measure(line));
        }
        System.exit(0);
    }

    static void serveAt(String address) throws IOException {
        System.out.println(address);
        Jvm.exitWithInput();
    }
}
