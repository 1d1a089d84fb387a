package dev.muster.tests.node;

import dev.muster.discovery.internal.security.Tls;
import dev.muster.tests.servers.Certificates;
import java.io.InputStream;
import java.nio.file.Files;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Gives a test its kind of listener, with certificates from one authority. */
abstract class ListenersFixture extends NodeFixture {
    private Certificates authority;

    /** With TLS, the certificate lists these names. Trust is the JDK's own, as in a context that a user makes. */
    Listeners listeners(String kind, String... names) throws Exception {
        if (!kind.startsWith("tls")) {
            return new Listeners(kind, null);
        }
        if (authority == null) {
            authority = closing(new Certificates());
        }
        Certificates.Issued issued = authority.issue(names);
        KeyStore roots = KeyStore.getInstance(KeyStore.getDefaultType());
        roots.load(null, null);
        try (InputStream pem = Files.newInputStream(issued.ca())) {
            roots.setCertificateEntry(
                    "root", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(roots);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
                new KeyManager[] {
                    Tls.fromFiles(null, issued.cert(), issued.key()).keys()
                },
                trust.getTrustManagers(),
                null);
        return new Listeners(kind, context);
    }
}
