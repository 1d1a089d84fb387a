package dev.muster.node.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import java.nio.file.Files;
import java.nio.file.Path;

/** Real UCX for tests, kept to this machine. */
enum Ucx {
    TCP("tcp"),
    /** Messages go by TCP, and reads through the kernel. This is what two nodes on one host have by default. */
    TCP_AND_CMA("tcp,cma"),
    SHARED_MEMORY("sysv,cma");

    private static final String MISSING = "bin/test --long has not installed UCX";

    final String lanes;

    Ucx(String lanes) {
        this.lanes = lanes;
    }

    /** Where {@code bin/test --long} installs it. Without it the test is skipped, or in CI fails. */
    static Path home() {
        Path home = Path.of(System.getProperty("muster.root"), ".local", "servers", "ucx").toAbsolutePath();
        boolean installed = Files.exists(home.resolve("lib/libucp.so.0"));
        assumeTrue(installed || System.getenv("CI") != null, MISSING);
        assertThat(installed).as(MISSING).isTrue();
        return home;
    }

    @SuppressWarnings("restricted")
    UcxTransport.Builder builder() {
        System.load(home().resolve("lib/libucp.so.0").toString());
        UcxTransport.Builder builder = UcxTransport.builder().lanes(lanes);
        return this == SHARED_MEMORY ? builder.sharedMemoryQueues(true) : builder.devices("lo");
    }
}
