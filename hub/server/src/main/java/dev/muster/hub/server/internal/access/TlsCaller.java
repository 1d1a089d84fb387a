package dev.muster.hub.server.internal.access;

import static java.util.Objects.requireNonNullElse;

import dev.muster.hub.server.Caller;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** The caller at the other end of a TLS session, or of none. */
public final class TlsCaller implements Caller {
    private static final TlsCaller ANONYMOUS = new TlsCaller(null);
    private static final int DNS_NAME = 2;
    private static final int URI_NAME = 6;

    private final @Nullable SSLSession session;

    private TlsCaller(@Nullable SSLSession session) {
        this.session = session;
    }

    public static TlsCaller of(@Nullable SSLSession session) {
        return session == null ? ANONYMOUS : new TlsCaller(session);
    }

    @Override
    public List<X509Certificate> certificates() {
        try {
            return session == null
                    ? List.of()
                    : Stream.of(session.getPeerCertificates())
                            .map(X509Certificate.class::cast)
                            .toList();
        } catch (SSLPeerUnverifiedException showedNone) {
            return List.of();
        }
    }

    @Override
    public List<String> identities() {
        List<X509Certificate> chain = certificates();
        try {
            Collection<List<?>> names = chain.isEmpty()
                    ? List.of()
                    : requireNonNullElse(chain.getFirst().getSubjectAlternativeNames(), List.of());
            return Stream.of(URI_NAME, DNS_NAME)
                    .flatMap(kind -> names.stream().filter(name -> kind.equals(name.get(0))))
                    .map(name -> String.valueOf(name.get(1)))
                    .toList();
        } catch (CertificateParsingException unreadable) {
            return List.of();
        }
    }

    @Override
    public String requireIdentity() {
        return identities().stream()
                .findFirst()
                .orElseThrow(() -> Access.unknown("this needs a client certificate with a URI or DNS name"));
    }
}
