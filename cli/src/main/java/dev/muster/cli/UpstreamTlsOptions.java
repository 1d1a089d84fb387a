package dev.muster.cli;

import dev.muster.cli.proxy.UpstreamTls;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.Tls;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** TLS from the proxy to providers. It is apart from the registry's. */
final class UpstreamTlsOptions {
    @Option(
            names = "--upstream-tls",
            description = "Speaks TLS to every endpoint, and not only HTTPS to those with secure=true.")
    boolean always;

    @Option(
            names = "--upstream-ca",
            paramLabel = "FILE",
            description = "The authorities to trust for endpoints, in PEM (default: the JDK's).")
    @Nullable
    Path authorities;

    @Option(names = "--upstream-cert", paramLabel = "FILE", description = "The certificate to show them, in PEM.")
    @Nullable
    Path certificate;

    @Option(names = "--upstream-key", paramLabel = "FILE", description = "That certificate's key, in PEM.")
    @Nullable
    Path key;

    @Option(
            names = "--upstream-name",
            paramLabel = "NAME",
            description = "The name that their certificates have (default: each one's host).")
    @Nullable
    String name;

    UpstreamTls settings() {
        SSLContext context = Tls.fromFiles(authorities, certificate, key).context();
        return new UpstreamTls(context, always, name == null ? null : Hosts.canonical(name));
    }
}
