package dev.muster.cli;

import dev.muster.discovery.internal.provider.UriOptions;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** For the commands that follow a service, and so can start from its last list. */
final class CacheOption {
    @Option(
            names = "--cache-dir",
            paramLabel = "DIR",
            description = "Keeps the last list here, to start from while the registry is away (MUSTER_CACHE_DIR).")
    @Nullable
    String folder;

    Optional<String> folder() {
        return Main.flagOrEnvironment(folder, UriOptions.variableOf(UriOptions.CACHE_DIR));
    }
}
