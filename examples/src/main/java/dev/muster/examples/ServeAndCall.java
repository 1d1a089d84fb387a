package dev.muster.examples;

import dev.muster.discovery.Registry;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;

/** Serves an operation, calls it by its service's name, and leaves. Takes a registry's URI, by default the local hub's. */
public final class ServeAndCall {
    private static final Operation<Add, Sum> ADD = Operation.json("add", Add.class, Sum.class);

    public record Add(int a, int b) {}

    public record Sum(int value) {}

    private ServeAndCall() {}

    public static void main(String[] args) {
        try (Registry registry = Registry.open(args.length > 0 ? args[0] : "hub://localhost");
                Node node = Node.builder().tcp("127.0.0.1", 0).join(registry).start()) {
            node.handle(
                    ADD, request -> new Sum(request.body().a() + request.body().b()));
            node.serve("math");
            System.out.println(node.service("math").call(ADD, new Add(3, 4)));
        }
    }
}
