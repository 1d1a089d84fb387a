package dev.muster.cli.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Pin;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.AtomicFiles;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the config and runs the command after each change. It pins the lists that were last applied, so a withdrawal waits
 * until a config without its endpoint has been applied too.
 */
public final class Reloader {
    /** Changes that come within this time of the first make one run, as do all that come during a run. */
    private static final Duration MERGE_TIME = Duration.ofMillis(100);

    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);

    private final @Nullable Output output;
    private final @Nullable ShellCommand command;
    private final Consumer<Throwable> report;
    private final Monitor monitor = new Monitor();
    private final Backoff backoff = new Backoff();
    private boolean changed;
    private boolean stopped;

    /** Null if a run has failed since, because that may have changed anything. */
    private @Nullable List<List<Endpoint>> applied;

    public record Output(ConfigTemplate template, Path file) {}

    public Reloader(@Nullable Output output, @Nullable ShellCommand command, Consumer<Throwable> report) {
        this.output = output;
        this.command = command;
        this.report = report;
    }

    /** Any thread may call this, and it does not block. */
    public void onChange() {
        monitor.change(() -> changed = true);
    }

    /** Has {@link #run} return, once a command that is running has ended. */
    public void stop() {
        monitor.change(() -> stopped = true);
    }

    /** Nothing runs until every View has a list, since an empty one would take a service's endpoints out of the config. */
    public void run(List<View> views) throws InterruptedException {
        // Whatever config is in use was written before this process began, so even that one is held.
        List<Pin> inUse = views.stream().map(View::pin).toList();
        try {
            Duration pause = MERGE_TIME;
            while (awaitChange(views, pause)) {
                List<Pin> next = views.stream().map(View::pin).toList();
                try {
                    apply(listsOf(views, next));
                    inUse.forEach(Pin::close);
                    inUse = next;
                    backoff.reset();
                    pause = MERGE_TIME;
                } catch (IOException | MalformedException e) {
                    next.forEach(Pin::close);
                    report.accept(new IOException(Text.describe(e) + "; trying again, and withdrawals wait", e));
                    onChange();
                    pause = backoff.next(MAX_RETRY_DELAY);
                }
            }
        } finally {
            inUse.forEach(Pin::close);
        }
    }

    /** Returns false to stop. */
    private boolean awaitChange(List<View> views, Duration pause) throws InterruptedException {
        try (var held = monitor.enter()) {
            monitor.await(
                    Deadline.after(Deadline.FOREVER),
                    () -> stopped
                            || (changed && views.stream().noneMatch(view -> view.status() == View.Status.LOADING)));
            boolean stopping = monitor.await(Deadline.after(pause), () -> stopped);
            changed = false;
            return !stopping;
        }
    }

    private static List<ServiceList> listsOf(List<View> views, List<Pin> pins) {
        return IntStream.range(0, views.size())
                .mapToObj(i -> new ServiceList(
                        views.get(i).service(), pins.get(i).list(), pins.get(i).status()))
                .toList();
    }

    private void apply(List<ServiceList> lists) throws IOException, InterruptedException {
        List<List<Endpoint>> endpoints =
                lists.stream().map(list -> list.update().endpoints()).toList();
        // A template sees nothing but endpoints, so an outage of the registry reloads nothing.
        if (output != null && endpoints.equals(applied)) {
            return;
        }
        applied = null;
        if (output != null) {
            write(output.file(), output.template().render(lists));
        }
        if (command != null) {
            command.run(lists.stream().map(list -> list.toJson() + "\n").collect(Collectors.joining()));
        }
        applied = endpoints;
    }

    private static void write(Path file, String config) throws IOException {
        try {
            AtomicFiles.replace(file, config.getBytes(UTF_8));
        } catch (IOException e) {
            throw new IOException("cannot write " + Text.escape(file.toString()) + ": " + Text.describe(e), e);
        }
    }
}
