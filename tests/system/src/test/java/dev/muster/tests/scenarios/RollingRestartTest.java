package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.cli.Main;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Providers in real processes are replaced under load, with no retry and no sleep configured. */
class RollingRestartTest extends HubFixture {
    private static final int MAX_CALLS_PER_CALLER = 20_000;

    private final Set<String> answered = ConcurrentHashMap.newKeySet();
    private final List<String> failed = new CopyOnWriteArrayList<>();
    private volatile boolean done;

    @Test
    void noCallFailsOrRunsTwice() throws Exception {
        roll(3, 10);
    }

    @Test
    @Tag("long")
    void alsoAtFullSize() throws Exception {
        roll(10, 50);
    }

    private Child provider(String withdrawalTimeout) throws InterruptedException {
        Child provider = closing(Child.start(Child.java(HttpProvider.class, uri(), withdrawalTimeout), Map.of()));
        provider.awaitLine("listed");
        return provider;
    }

    private void roll(int providerCount, int callerCount) throws Exception {
        startEmpty();
        List<Child> providers = new ArrayList<>();
        for (int i = 0; i < providerCount; i++) {
            providers.add(provider("PT10S"));
        }
        Proxies slowPath = proxies();
        List<Future<Boolean>> callers = new ArrayList<>();
        closing(() -> done = true);
        for (int i = 0; i < callerCount; i++) {
            View view = closing(View.follow(i == 0 ? client(slowPath) : client(), "orders"))
                    .awaitLoaded(PATIENCE);
            String name = "c" + i;
            callers.add(async(() -> call(view, name)));
        }
        slowPath.open().delayAnswers(Duration.ofSeconds(3));

        for (Child old : List.copyOf(providers)) {
            providers.add(provider("PT10S"));
            assertThat(old.signal("TERM").awaitLine("left")).contains(" confirmed");
            old.awaitExit();
        }
        done = true;
        for (Future<Boolean> caller : callers) {
            assertThat(caller.get()).as("the caller called to the end").isTrue();
        }

        assertThat(failed).isEmpty();
        Supplier<List<String>> ran = () -> providers.stream()
                .flatMap(provider -> provider.out().stream())
                .filter(line -> line.startsWith("ran "))
                .toList();
        await().until(() -> ran.get().size() >= answered.size());
        assertThat(ran.get()).hasSameSizeAs(answered);
        assertThat(Set.copyOf(ran.get())).isEqualTo(answered).hasSizeGreaterThan(100);
    }

    private boolean call(View view, String caller) {
        for (int i = 0; i < MAX_CALLS_PER_CALLER && !done; i++) {
            String id = caller + "-" + i;
            try (Pick pick = view.pick()) {
                new Port(pick.endpoint().port()).send("POST", "/?" + id, null).is(204);
                answered.add("ran " + id);
            } catch (RuntimeException | AssertionError e) {
                failed.add(id + ": " + e);
            }
        }
        return done;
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
                .isEqualTo("left timed out waiting for \"frozen at 127.0.0.1\"");
    }
}
