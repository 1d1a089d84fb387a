package dev.muster.cli;

import dev.muster.cli.health.HealthCheck;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.internal.health.AnyCertificate;
import dev.muster.hub.server.internal.health.CheckUrl;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The URL that tells whether a server is ready. Its TLS is apart from the registry's. */
final class CheckOptions {
    @Option(names = "--check", paramLabel = "URL", description = "List it only while a GET of this answers 2xx or 3xx.")
    @Nullable
    String url;

    @Option(
            names = "--check-ca",
            paramLabel = "FILE",
            description = "The authorities, or the self-signed certificate, to trust for that URL, in PEM.")
    @Nullable
    Path authorities;

    @Option(names = "--check-insecure", description = "Accept any certificate for that URL.")
    boolean insecure;

    @Option(names = "--check-cert", paramLabel = "FILE", description = "The certificate to show there, in PEM.")
    @Nullable
    Path certificate;

    @Option(names = "--check-key", paramLabel = "FILE", description = "That certificate's key, in PEM.")
    @Nullable
    Path key;

    Optional<HealthCheck> check(Endpoint endpoint, Duration ttl, Consumer<String> log) {
        Optional<CheckUrl> parsed = Optional.ofNullable(url).map(text -> CheckUrl.parse(text, endpoint.host()));
        if ((insecure || authorities != null || certificate != null || key != null)
                && !parsed.map(CheckUrl::tls).orElse(false)) {
            throw new MalformedException("the --check-* options need --check with an https URL");
        }
        if (insecure && authorities != null) {
            throw new MalformedException("give --check-ca or --check-insecure, but not both");
        }
        return parsed.map(target -> {
            Tls files = Tls.fromFiles(authorities, certificate, key);
            return HealthCheck.ofUrl(target, insecure ? new Tls(files.keys(), new AnyCertificate()) : files, ttl, log);
        });
    }
}
