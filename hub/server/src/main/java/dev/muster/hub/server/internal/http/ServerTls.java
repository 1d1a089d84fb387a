package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNull;

import dev.muster.hub.server.internal.access.TlsCaller;
import dev.muster.hub.server.internal.config.Bind;
import dev.muster.hub.server.internal.config.TlsMode;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** TLS on an HTTP listener. */
final class ServerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);
    private static final int HANDSHAKE_SECONDS = 10;

    private ServerTls() {}

    static void configure(HttpServerOptions options, Bind bind) {
        if (!bind.isTls()) {
            return;
        }
        options.setSsl(true)
                .setEnabledSecureTransportProtocols(Set.of("TLSv1.3"))
                .setSslHandshakeTimeout(HANDSHAKE_SECONDS)
                .setKeyCertOptions(KeyCertOptions.wrap(requireNonNull(bind.tls().keys())));
        if (bind.mode().asksForCertificate()) {
            options.setClientAuth(bind.mode() == TlsMode.REQUIRED ? ClientAuth.REQUIRED : ClientAuth.REQUEST)
                    .setTrustOptions(TrustOptions.wrap(requireNonNull(bind.tls().trust())));
        }
    }

    /** A resumed session skips the check of its certificate, which may have expired or lost its authority since. */
    static boolean isTrusted(HttpConnection connection, Bind bind) {
        List<X509Certificate> chain = bind.mode().asksForCertificate()
                ? TlsCaller.of(connection.sslSession()).certificates()
                : List.of();
        try {
            if (!chain.isEmpty()) {
                requireNonNull(bind.tls().trust())
                        .checkClientTrusted(
                                chain.toArray(X509Certificate[]::new),
                                chain.getFirst().getPublicKey().getAlgorithm());
            }
            return true;
        } catch (CertificateException e) {
            LOG.debug("A client's certificate is no longer trusted", e);
            return false;
        }
    }
}
