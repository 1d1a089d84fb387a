package dev.muster.cli;

import static java.util.Objects.requireNonNull;

import dev.muster.cli.watch.ConfigTemplate;
import dev.muster.cli.watch.Reloader;
import dev.muster.cli.watch.ServiceList;
import dev.muster.cli.watch.ShellCommand;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "watch",
        description =
                "Prints a line, or writes a file and runs a command, for each change of some services. It rides out the registry's restarts.",
        footer = {
            "  muster watch greeter",
            "  muster watch greeter --json | jq -c '.endpoints'",
            "  muster watch greeter --template nginx.mustache --output nginx.conf --exec ./reload"
        })
final class WatchCommand extends Subcommand {
    @Parameters(paramLabel = "SERVICE", arity = "1..*", description = "The services' names.")
    List<String> services = new ArrayList<>();

    @Option(names = "--json", description = "Prints {generation, revision, endpoints, status, service}.")
    boolean json;

    @Option(
            names = "--template",
            paramLabel = "FILE",
            description = "A Mustache template, from which to write --output.")
    @Nullable
    Path template;

    @Option(names = "--output", paramLabel = "FILE", description = "The file to replace after each change.")
    @Nullable
    Path output;

    @Option(
            names = "--exec",
            paramLabel = "COMMAND",
            description =
                    "A shell command to run after each change, with the JSON on standard input. Withdrawals wait until it succeeds.")
    @Nullable
    String exec;

    @Option(
            names = "--exec-timeout",
            paramLabel = "TIME",
            description = "How long it has before it is killed and run again (default 1m).")
    Duration execTimeout = Duration.ofMinutes(1);

    @Mixin
    CacheOption cache = new CacheOption();

    @Override
    public Integer call() throws InterruptedException, IOException {
        List<String> names =
                services.stream().distinct().map(Rules::checkService).toList();
        Optional<Reloader> reloader = reloader(names);
        CompletableFuture<Boolean> stop = Termination.requested(execTimeout);
        Consumer<View> listener = reloader.<Consumer<View>>map(each -> view -> each.onChange())
                .orElse(view -> {
                    out().println(
                                    json
                                            ? new ServiceList(view.service(), view.current(), view.status()).toJson()
                                            : textLine(view));
                    if (out().checkError()) {
                        stop.complete(true);
                    }
                });
        ErrorLog errors = new ErrorLog(this::log);
        try (Registry registry = shared.openRegistry(cache.folder())) {
            List<View> views = names.stream()
                    .map(name -> View.builder(registry, name)
                            .onChange(listener)
                            .onError(errors)
                            .follow())
                    .toList();
            if (reloader.isPresent()) {
                var unused = stop.thenRun(reloader.get()::stop);
                reloader.get().run(views);
            }
            stop.join();
            views.forEach(View::close);
        }
        return 0;
    }

    private Optional<Reloader> reloader(List<String> names) throws IOException {
        if ((template == null) != (output == null)) {
            throw new MalformedException("give --template and --output together");
        }
        if (exec != null && (exec.isBlank() || execTimeout.isZero())) {
            throw new MalformedException("--exec needs a command, and an --exec-timeout above 0");
        }
        Reloader.Output config = template == null || output == null
                ? null
                : new Reloader.Output(ConfigTemplate.read(template, names), checkOutput(template, output));
        return config == null && exec == null
                ? Optional.empty()
                : Optional.of(new Reloader(
                        config, exec == null ? null : new ShellCommand(exec, execTimeout), new ErrorLog(this::log)));
    }

    /** The output is replaced by a rename, which must not take the place of the template or of a device. */
    private static Path checkOutput(Path template, Path output) throws IOException {
        if (Files.exists(output) && (!Files.isRegularFile(output) || Files.isSameFile(template, output))) {
            throw new MalformedException("--output must be a regular file, and not the template");
        }
        if (!Files.isDirectory(requireNonNull(output.toAbsolutePath().getParent()))) {
            throw new MalformedException(
                    "the folder of --output " + Text.escape(output.toString()) + " does not exist");
        }
        return output;
    }

    private static String textLine(View view) {
        String endpoints = view.endpoints().stream().map(Lines::of).collect(Collectors.joining(", "));
        return view.service() + " " + view.status() + " rev " + view.revision() + ": "
                + (endpoints.isEmpty() ? "no endpoints" : endpoints);
    }
}
