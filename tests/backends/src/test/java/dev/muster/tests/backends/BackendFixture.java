package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.tests.support.HubFixture;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A test of one backend on real servers. */
abstract class BackendFixture extends HubFixture {
    static final Endpoint A = Endpoint.parse("192.0.2.1:80").withId("a");
    static final Endpoint B = A.withId("b");
    static final Endpoint C = A.withId("c");
    static final Duration TTL = Duration.ofMinutes(5);

    /** The endpoint of each stored format's fixture. */
    static final Endpoint STORED = A.withId("web-1").withWeight(0).withMetadata(Map.of("a.b", "1", "zone", "a"));

    final List<Throwable> errors = new CopyOnWriteArrayList<>();
    final List<Update> seen = new CopyOnWriteArrayList<>();

    Registry open(String uri) {
        return closing(Registry.open(uri));
    }

    /** A loaded View of {@code s} that notes what it shows and what goes wrong. */
    View follow(Registry registry) throws InterruptedException {
        return closing(View.builder(registry, "s")
                        .onError(errors::add)
                        .onChange(view -> seen.add(view.current()))
                        .follow())
                .awaitLoaded(PATIENCE);
    }

    static void awaitCurrent(View view, Endpoint... expected) {
        await().untilAsserted(() -> {
            assertThat(view.endpoints()).containsExactly(expected);
            assertThat(view.status()).isEqualTo(View.Status.CURRENT);
        });
    }

    void assertAlwaysShown(Endpoint endpoint) {
        assertThat(seen)
                .allMatch(update -> update.endpoints().contains(endpoint))
                .extracting(Update::revision)
                .isSorted();
    }

    static String fixture(String name) throws IOException {
        return Files.readString(Path.of("src/test/resources", name)).strip();
    }

    /** One line that names the cause, with the secret in neither it nor its causes. */
    void assertFails(String uri, String cause) {
        assertThatThrownBy(() -> open(uri).register("s", A, TTL))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("\n")
                .satisfies(failure -> {
                    StringWriter trace = new StringWriter();
                    failure.printStackTrace(new PrintWriter(trace));
                    assertThat(trace.toString()).doesNotContain("hunter");
                });
    }
}
