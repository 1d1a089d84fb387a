package dev.muster.cli;

import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "watch",
        description =
                "Prints a line for each change of a service until stopped, and rides out the registry's restarts.",
        footer = {"  muster watch greeter", "  muster watch greeter --json | jq -c '.endpoints'"})
final class WatchCommand extends Subcommand {
    @Parameters(paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Option(names = "--json", description = "Prints {generation, revision, endpoints, status}.")
    boolean json;

    @Override
    public Integer call() {
        CompletableFuture<Boolean> stop = Termination.requested();
        Consumer<View> print = view -> {
            out().println(json ? jsonLine(view) : textLine(view));
            if (out().checkError()) {
                stop.complete(true);
            }
        };
        try (Registry registry = shared.openRegistry();
                View view = View.builder(registry, service)
                        .onChange(print)
                        .onError(new ErrorLog(this::log))
                        .follow()) {
            stop.join();
        }
        return 0;
    }

    private static String jsonLine(View view) {
        Map<String, @Nullable Object> tree = DiscoveryJson.tree(view.current());
        tree.put("status", view.status());
        return Json.text(tree);
    }

    private static String textLine(View view) {
        String endpoints = view.endpoints().stream().map(Lines::of).collect(Collectors.joining(", "));
        return view.service() + " " + view.status() + " rev " + view.revision() + ": "
                + (endpoints.isEmpty() ? "no endpoints" : endpoints);
    }
}
