package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNull;

import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.TlsMode;
import io.netty.handler.ssl.SslHandler;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** TLS on a listener. */
public final class ServerTls {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

    private ServerTls() {}

    /** A handler for one connection. It gives the handshake 10 s. */
    static SslHandler newHandler(SSLContext context, TlsMode mode) {
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(false);
        engine.setEnabledProtocols(new String[] {"TLSv1.3"});
        if (mode == TlsMode.REQUIRED) {
            engine.setNeedClientAuth(true);
        } else {
            engine.setWantClientAuth(mode == TlsMode.OPTIONAL);
        }
        return new SslHandler(engine);
    }

    /** A resumed session skips the check of its certificate, which may have expired or lost its authority since. */
    public static boolean isTrusted(Caller caller, ListenerConfig listener) {
        List<X509Certificate> chain = listener.mode().asksForCertificate() ? caller.certificates() : List.of();
        try {
            if (!chain.isEmpty()) {
                requireNonNull(listener.tls().trust())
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
