package dev.muster.discovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.spi.ViewCache;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViewCacheTest {
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final Endpoint OLD =
            Endpoint.parse("[::1]:12000").withId("one").withWeight(7).withMetadata("zone", "é");
    private static final Endpoint NEW = Endpoint.parse("10.0.0.2:1");

    private final AtomicBoolean away = new AtomicBoolean(true);
    private final List<String> errors = new CopyOnWriteArrayList<>();

    @AutoClose
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();

    @TempDir
    Path folder;

    private ViewCache cache(String scope, String... servers) {
        return ViewCache.in(
                folder, scope, Stream.of(servers).map(Endpoint::parse).toList());
    }

    private ViewCache cache() {
        return cache("hub:default", "hub-a:1337");
    }

    private View.Builder view() {
        Discovery caching = new Discovery() {
            @Override
            public Update resolve(String service) {
                return registry.resolve(service);
            }

            @Override
            public Watcher watch(String service) {
                if (away.get()) {
                    throw new RegistryException("it is away");
                }
                return registry.watch(service);
            }

            @Override
            public Optional<ViewCache> viewCache() {
                return Optional.of(cache());
            }
        };
        return View.builder(caching, "greeter")
                .maxRetryDelay(Duration.ofMillis(10))
                .onError(failure -> errors.add(failure.getMessage()));
    }

    private String fixture() throws IOException {
        try (InputStream in = getClass().getResourceAsStream("/view-cache-v1.json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @Test
    void formatOneIsReadAndWrittenUnderItsName() throws IOException {
        Path file = Files.writeString(folder.resolve("greeter.abba08d3.json"), fixture());
        Update list = Update.of("g-1", 41, List.of(OLD));
        assertThat(cache().read("greeter")).hasValue(list);
        assertThat(cache("hub:default", "hub-a:1337", "hub-new:1337").read("greeter"))
                .hasValue(list);
        Files.delete(file);
        cache().write("greeter", list);
        assertThat(file).usingCharset(UTF_8).hasContent(fixture().strip());
    }

    @Test
    void aViewStartsFromTheLastListAsStaleAndDropsItWhenTheRegistryAnswers() throws Exception {
        away.set(false);
        Lease gone = registry.register("greeter", OLD, LONG);
        view().follow().awaitLoaded(LONG).close();
        away.set(true);
        registry.deregister(gone);
        registry.register("greeter", NEW, LONG);

        try (View view = view().follow().awaitLoaded(LONG)) {
            assertThat(view.status()).isEqualTo(View.Status.STALE);
            assertThat(view.endpoints()).containsExactly(OLD);
            await().until(() -> errors.contains("it is away"));
            away.set(false);
            await().until(() -> view.status() == View.Status.CURRENT);
            assertThat(view.endpoints()).containsExactly(NEW);
            await().until(() ->
                    cache().read("greeter").orElseThrow().endpoints().equals(List.of(NEW)));
        }
    }

    @Test
    void aRegistryThatHasLostItsStateGetsAGraceAndDoesNotEmptyTheFile() throws Exception {
        cache().write("greeter", Update.of("earlier", 41, List.of(OLD)));
        try (View view = view().follow().awaitLoaded(LONG)) {
            away.set(false);
            await().until(() -> !view.current().generation().equals("earlier"));
            assertThat(view.endpoints()).containsExactly(OLD);
            assertThat(view.revision()).isGreaterThan(41);
        }
        assertThat(cache().read("greeter").orElseThrow().endpoints()).containsExactly(OLD);
    }

    @Test
    void theFileIsNeverUsedWhileTheRegistryAnswers() throws Exception {
        cache().write("greeter", Update.of("earlier", 41, List.of(OLD)));
        away.set(false);
        try (View view = view().follow().awaitLoaded(LONG)) {
            assertThat(view.endpoints()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "12000, 12001, checksum is wrong",
        "']}}', '', end-of-input",
        "'\"format\":1', '\"format\":2', must be 1 for this release",
        "greeter, other, must be \"greeter\"",
        "hub-a, hub-b, another registry",
        "default, staging, another registry"
    })
    void aDamagedOrForeignFileIsReportedAndIgnored(String part, String replacement, String why) throws Exception {
        Files.writeString(cache().fileOf("greeter"), fixture().replace(part, replacement));
        try (View view = view().follow()) {
            await().until(() -> errors.contains("it is away"));
            assertThat(errors.get(0)).contains("ignoring the cache file", why);
            assertThat(view.status()).isEqualTo(View.Status.LOADING);
        }
    }

    @Test
    void aFolderThatCannotBeWrittenStopsNothing() throws Exception {
        folder = Files.createFile(folder.resolve("file"));
        away.set(false);
        try (View view = view().follow().awaitLoaded(LONG)) {
            registry.register("greeter", NEW, LONG);
            await().until(() -> view.endpoints().equals(List.of(NEW)));
        }
    }
}
