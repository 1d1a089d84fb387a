package dev.muster.examples.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example's programs as real processes on Java 17, which find a hub and its token by the environment alone. */
@Tag("long")
class RollingRestartTest {
    private static final String TOKEN = "a-token-for-the-example";

    private final List<Child> children = new ArrayList<>();
    private Map<String, String> environment;

    @AfterEach
    void killChildren() {
        children.forEach(Child::close);
    }

    @Test
    void everyProviderIsReplacedUnderLoadAndNoCallFails(@TempDir Path folder) throws IOException, InterruptedException {
        // A hub that is warming up confirms no withdrawal, and a fast machine stops the first provider sooner.
        HubConfig config = HubConfig.defaults().withPorts(0, 0).with("warm_up_ms", 0);
        try (Hub hub = Hub.builder(config).token(TOKEN).serve()) {
            Path tokenFile = Files.writeString(folder.resolve("the token"), TOKEN);
            environment = Map.of("MUSTER_REGISTRY", hub.uri(), "MUSTER_TOKEN_FILE", tokenFile.toString());

            Child a = provider("a");
            Child caller = start(Caller.class);
            caller.awaitLine("from a");
            Child b = provider("b");
            caller.awaitLine("from b");

            // Stop, then start.
            stop(a);
            Child c = provider("c");
            caller.awaitLine("from c");
            stop(b);

            // Start, then stop the only other provider at once: the caller may not be connected to the new one yet.
            provider("d");
            stop(c);
            caller.awaitLine("from d");

            caller.send("");
            String tally = caller.awaitLine(" answered, ");
            System.out.println(tally);
            assertThat(tally).as("%s", caller).endsWith(" answered, 0 failed");
            assertThat(List.of(a, b, c))
                    .allSatisfy(gone -> assertThat(gone.err()).anyMatch(line -> line.contains(", confirmed:")));
            assertThat(caller.awaitExit()).isZero();
        }
    }

    private Child provider(String name) throws InterruptedException {
        Child provider = start(Provider.class, name);
        provider.awaitLine("serving ");
        return provider;
    }

    private Child start(Class<?> main, Object... args) {
        children.add(
                Child.start(Child.java17(System.getProperty("java.class.path"), main.getName(), args), environment));
        return children.getLast();
    }

    private static void stop(Child provider) throws InterruptedException {
        assertThat(provider.signal("TERM").awaitExit()).isEqualTo(128 + 15);
    }
}
