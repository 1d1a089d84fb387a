package dev.muster.discovery.internal.security;

import dev.muster.discovery.internal.net.Hosts;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Checks the host names that the JDK refuses to check: those with an underscore, which containers often have. */
public final class CertificateNames {
    private static final int DNS_NAME = 2;

    private CertificateNames() {}

    public static boolean isBeyondTheJdk(String host) {
        return host.contains("_");
    }

    /** Whether a DNS name of the certificate is the host's, or is a wildcard for its first label. */
    public static boolean lists(X509Certificate certificate, String host) throws CertificateParsingException {
        String name = Hosts.withoutDot(host.toLowerCase(Locale.ROOT));
        boolean takesWildcard = name.indexOf('.') != name.lastIndexOf('.');
        List<String> accepted = takesWildcard ? List.of(name, "*" + name.substring(name.indexOf('.'))) : List.of(name);
        Collection<List<?>> listed = certificate.getSubjectAlternativeNames();
        return listed != null
                && listed.stream()
                        .anyMatch(entry -> entry.get(0).equals(DNS_NAME)
                                && accepted.contains(entry.get(1).toString().toLowerCase(Locale.ROOT)));
    }
}
