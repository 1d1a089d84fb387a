package dev.muster.discovery.internal.security;

import dev.muster.discovery.MalformedException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * One side's TLS, from PEM files that are read again when they change.
 *
 * @param keys null to show no certificate
 * @param trust null to trust the JDK's authorities
 */
public record Tls(@Nullable X509KeyManager keys, @Nullable X509TrustManager trust) {
    /** Throws {@link MalformedException}, naming the file, if one cannot be used. */
    public static Tls fromFiles(@Nullable Path authorities, @Nullable Path certificate, @Nullable Path key) {
        if ((certificate == null) != (key == null)) {
            throw new MalformedException("a TLS certificate and its key go together: give both, or neither");
        }
        return new Tls(
                certificate == null || key == null ? null : new ReloadedKeys(certificate, key),
                authorities == null ? null : new ReloadedTrust(authorities));
    }

    public SSLContext context() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    keys == null ? null : new KeyManager[] {keys},
                    trust == null ? null : new TrustManager[] {trust},
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK has no TLS", e);
        }
    }
}
