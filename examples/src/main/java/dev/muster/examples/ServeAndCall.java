package dev.muster.examples;

import dev.muster.discovery.Registry;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;

/** Serves an operation, calls it by its service's name, and leaves. Takes a registry's URI, by default the local hub's. */
public final class ServeAndCall {
    private static final Operation<Visitor, Greeting> GREET = Operation.json("greet", Visitor.class, Greeting.class);

    public record Visitor(String name) {}

    public record Greeting(String text) {}

    private ServeAndCall() {}

    public static void main(String[] args) {
        try (Registry registry = Registry.open(args.length > 0 ? args[0] : "hub://localhost");
                Node node = Node.builder().tcp("127.0.0.1", 0).join(registry).start()) {
            node.handle(
                    GREET, request -> new Greeting("Hello, " + request.body().name()));
            node.serve("lobby");
            System.out.println(
                    node.service("lobby").call(GREET, new Visitor("world")).text());
        }
    }
}
