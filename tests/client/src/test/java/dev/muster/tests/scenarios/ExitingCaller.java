package dev.muster.tests.scenarios;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Duration;

/** A caller that never closes its registry. With "busy" it holds a pick, and its exit waits for a line of input. */
public final class ExitingCaller {
    private ExitingCaller() {}

    public static void main(String[] args) throws InterruptedException {
        View view = View.follow(Registry.open(args[0]), "s").awaitLoaded(Duration.ofSeconds(60));
        if (args[1].equals("busy")) {
            Pick pick = view.pick();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                System.out.println("exiting, with a pick of " + pick.endpoint().id());
                try {
                    new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }));
        }
        System.out.println("following");
        Thread.currentThread().join(Duration.ofMinutes(5));
    }
}
