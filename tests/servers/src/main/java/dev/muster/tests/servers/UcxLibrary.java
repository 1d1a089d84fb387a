package dev.muster.tests.servers;

import java.nio.file.Files;
import java.nio.file.Path;

/** The UCX that {@code bin/test --long} installs. Without it the test is skipped, or in CI fails. */
public final class UcxLibrary {
    private static final String LIBRARY = "lib/libucp.so.0";

    private UcxLibrary() {}

    public static Path home() {
        Path home = Programs.installed("ucx").toAbsolutePath();
        if (!Files.exists(home.resolve(LIBRARY))) {
            throw Programs.missing("bin/test --long has not installed UCX");
        }
        return home;
    }

    /** Spares the process an {@code LD_LIBRARY_PATH}. */
    @SuppressWarnings("restricted")
    public static void load() {
        System.load(home().resolve(LIBRARY).toString());
    }
}
