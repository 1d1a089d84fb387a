package dev.muster.discovery.internal.security;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Trusts the authorities that its file holds now. */
public final class ReloadedTrust extends X509ExtendedTrustManager {
    private final ReloadedValue<X509ExtendedTrustManager> trust;
    private final @Nullable String serverName;

    ReloadedTrust(Path authorities) {
        this(new ReloadedValue<>(List.of(authorities), contents -> load(contents.get(0))), null);
    }

    private ReloadedTrust(ReloadedValue<X509ExtendedTrustManager> trust, @Nullable String serverName) {
        this.trust = trust;
        this.serverName = serverName;
    }

    /** For connections by IP address to a server whose name the JDK cannot check. */
    public ReloadedTrust expecting(String name) {
        return new ReloadedTrust(trust, name);
    }

    private static X509ExtendedTrustManager load(String pem) throws GeneralSecurityException {
        KeyStore roots = KeyStore.getInstance(KeyStore.getDefaultType());
        try {
            roots.load(null, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        for (X509Certificate root : Pem.certificates(pem)) {
            roots.setCertificateEntry("root " + roots.size(), root);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(roots);
        return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        trust.get().checkClientTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        trust.get().checkClientTrusted(chain, authType, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        trust.get().checkClientTrusted(chain, authType, engine);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        trust.get().checkServerTrusted(chain, authType);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        if (socket instanceof SSLSocket tls && isNameCheckedHere(chain, tls.getHandshakeSession())) {
            trust.get().checkServerTrusted(chain, authType);
        } else {
            trust.get().checkServerTrusted(chain, authType, socket);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        if (isNameCheckedHere(chain, engine.getHandshakeSession())) {
            trust.get().checkServerTrusted(chain, authType);
        } else {
            trust.get().checkServerTrusted(chain, authType, engine);
        }
    }

    /** True if the certificate lists a name that the JDK cannot check, which leaves the JDK only the chain to check. */
    private boolean isNameCheckedHere(X509Certificate[] chain, @Nullable SSLSession handshake)
            throws CertificateException {
        String name = serverName != null || handshake == null ? serverName : handshake.getPeerHost();
        return name != null && CertificateNames.isBeyondTheJdk(name) && CertificateNames.lists(chain[0], name);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return trust.get().getAcceptedIssuers();
    }
}
