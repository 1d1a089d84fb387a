package dev.muster.node.quic.internal;

import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicSslContext;
import io.netty.handler.codec.quic.QuicSslContextBuilder;
import io.netty.handler.codec.quic.QuicSslEngine;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/** Trusts, for each handshake, the one certificate that the peer's address names. */
final class PinningTrustManager extends X509ExtendedTrustManager {
    private record Pin(String fingerprint, Consumer<Throwable> onMismatch) {}

    private final Map<SSLEngine, Pin> expected = new ConcurrentHashMap<>();

    private final QuicSslContext context = QuicSslContextBuilder.forClient()
            .trustManager(this)
            .endpointIdentificationAlgorithm(null)
            .applicationProtocols(SelfSignedCertificate.PROTOCOL)
            .build();

    /** {@code onMismatch} hears first, since the handshake's own error does not say why it failed. */
    QuicSslEngine engine(QuicChannel channel, String fingerprint, Consumer<Throwable> onMismatch) {
        // Given a server's name, Netty would keep the session and resume it, which skips the certificate.
        QuicSslEngine engine = context.newEngine(channel.alloc());
        expected.put(engine, new Pin(fingerprint, onMismatch));
        channel.closeFuture().addListener(closed -> expected.remove(engine));
        return engine;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        Pin pin = expected.get(engine);
        if (pin == null) {
            throw unpinned();
        }
        if (!SelfSignedCertificate.fingerprint(chain[0]).equals(pin.fingerprint())) {
            CertificateException mismatch = new CertificateException("its certificate is not the one in its address");
            pin.onMismatch().accept(mismatch);
            throw mismatch;
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw unpinned();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw unpinned();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        throw unpinned();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw unpinned();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw unpinned();
    }

    private static CertificateException unpinned() {
        return new CertificateException("no certificate is pinned for this handshake");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
