package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokenProviderTest {
    private final ClassLoader original = Thread.currentThread().getContextClassLoader();

    public static final class Unloadable extends Late {
        public Unloadable() {
            throw new NoClassDefFoundError("org/example/Client");
        }
    }

    public static class Late implements RegistryProvider {
        @Override
        public Set<String> schemes() {
            return Set.of("late", "outdated");
        }

        @Override
        public Registry open(RegistryUri uri) {
            if (uri.scheme().equals("outdated")) {
                throw new NoSuchMethodError("org.example.Client.connect()");
            }
            return MemoryRegistry.withoutExpiry();
        }
    }

    @BeforeEach
    void listBrokenProvidersFirst(@TempDir Path folder) throws IOException {
        Files.write(
                Files.createDirectories(folder.resolve("META-INF/services")).resolve(RegistryProvider.class.getName()),
                List.of("org.example.Absent", Unloadable.class.getName(), Late.class.getName()));
        Thread.currentThread()
                .setContextClassLoader(
                        new URLClassLoader(new URL[] {folder.toUri().toURL()}, original));
    }

    @AfterEach
    void restore() {
        Thread.currentThread().setContextClassLoader(original);
    }

    @Test
    void theProvidersAfterABrokenOneStillOpen() {
        try (Registry registry = Registry.open("late:")) {
            assertThat(registry.services()).isEmpty();
        }
    }

    @Test
    void aSchemeThatIsNotFoundNamesWhatDidNotLoad() {
        assertThatThrownBy(() -> Registry.open("broken://user:secret@a"))
                .isInstanceOf(MalformedException.class)
                .hasMessageContainingAll("[late, memory, outdated]", "org.example.Absent", "org/example/Client")
                .hasMessageNotContaining("secret");
    }

    @Test
    void aLibraryThatIsTooOldIsNamed() {
        assertThatThrownBy(() -> Registry.open("outdated:"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("backend for outdated", "too old", "org.example.Client.connect()");
    }

    @Test
    void aThreadWhoseLoaderSeesNoProviderStillOpens() {
        Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
        try (Registry registry = Registry.open("memory:")) {
            assertThat(registry.services()).isEmpty();
        }
    }
}
