package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.cli.Main;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Callers;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Providers in real processes are replaced under load, with no retry and no sleep configured. */
class RollingRestartTest extends HubFixture {
    private int callMillis = 20;

    @Test
    @Tag("long")
    void noCallFailsOrRunsTwice() throws Exception {
        roll(3, 10);
    }

    @Test
    @Tag("long")
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void alsoAtFullSize() throws Exception {
        roll(10, 50);
    }

    private Child provider(String withdrawalTimeout) throws InterruptedException {
        Child provider =
                closing(Child.start(Child.java(HttpProvider.class, uri(), withdrawalTimeout, callMillis), Map.of()));
        provider.awaitLine("listed");
        return provider;
    }

    private void roll(int providerCount, int callerCount) throws Exception {
        // Every caller always has a call in flight, but together they make 500 a second, which leaves CPU for JVMs to
        // start.
        callMillis = 2 * callerCount;
        startEmpty();
        List<Child> providers = new ArrayList<>();
        for (int i = 0; i < providerCount; i++) {
            providers.add(provider("PT10S"));
        }
        Proxies slowPath = proxies();
        List<Consumer<String>> calls = new ArrayList<>();
        for (int i = 0; i < callerCount; i++) {
            View view = closing(View.follow(i == 0 ? client(slowPath) : client(), "orders"))
                    .awaitLoaded(PATIENCE);
            calls.add(id -> call(view, id));
        }
        Callers callers = closing(new Callers(calls));
        slowPath.open().delayAnswers(Duration.ofSeconds(3));

        for (Child old : List.copyOf(providers)) {
            providers.add(provider("PT10S"));
            assertThat(old.signal("TERM").awaitLine("left")).contains(" confirmed");
            old.awaitExit();
        }
        callers.finish();

        assertThat(callers.failures()).isEmpty();
        Set<String> answered = callers.answered();
        Supplier<List<String>> ran = () -> providers.stream()
                .flatMap(provider -> provider.out().stream())
                .filter(line -> line.startsWith("ran "))
                .map(line -> line.substring("ran ".length()))
                .toList();
        await().until(() -> ran.get().size() >= answered.size());
        assertThat(ran.get()).hasSameSizeAs(answered);
        assertThat(Set.copyOf(ran.get())).isEqualTo(answered).hasSizeGreaterThan(100);
    }

    private static void call(View view, String id) {
        try (Pick pick = view.pick()) {
            new Port(pick.endpoint().port()).send("POST", "/?" + id, null).is(204);
        }
    }

    @Test
    void aFrozenCallerIsNamedAtTheDeadline() throws Exception {
        startEmpty();
        Child provider = provider("PT2S");
        closing(View.follow(client(), "orders")).awaitLoaded(PATIENCE);
        Child frozen = closing(
                Child.start(Child.java(Main.class, "watch", "orders", "--registry", uri() + "?name=frozen"), Map.of()));
        frozen.awaitLine("CURRENT");
        frozen.signal("STOP");

        assertThat(provider.signal("TERM").awaitLine("left"))
                .startsWith("left timed out: \"frozen at 127.0.0.1\" did not answer");
    }
}
