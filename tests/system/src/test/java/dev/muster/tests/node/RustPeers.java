package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.tests.servers.Child;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Builds the programs in {@code tests/rust-peer}. */
final class RustPeers {
    private RustPeers() {}

    /** Skips the test if there is no cargo, except in CI. */
    static Path build(String folder, String program) throws InterruptedException {
        Path cache = Path.of(
                System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache"),
                "muster",
                "cargo");
        Path manifest = Path.of(System.getProperty("muster.root"), "tests", "rust-peer", folder, "Cargo.toml");
        try (Child cargo = Child.start(
                List.of(
                        "cargo",
                        "build",
                        "--quiet",
                        "--manifest-path",
                        manifest.toString(),
                        "--target-dir",
                        cache.toString()),
                Map.of())) {
            assertThat(cargo.awaitExit(Duration.ofMinutes(29))).as("%s", cargo).isZero();
        } catch (UncheckedIOException noCargo) {
            assumeTrue(System.getenv("CI") != null, "cargo is not installed, so nothing was tested against Rust");
            throw noCargo;
        }
        return cache.resolve("debug").resolve(program);
    }
}
