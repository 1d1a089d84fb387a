package dev.muster.tests.servers;

import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that writes PEM files. */
public final class Certificates implements AutoCloseable {
    private final Scratch scratch = new Scratch();
    private final X500Name issuer = new X500Name("CN=test authority " + UUID.randomUUID());
    private final KeyPair keys = generate("EC");
    private final Path ca;
    private int issued;

    /** A certificate, its key, and the authority that signed it. */
    public record Issued(Path ca, Path cert, Path key) {
        /** The parameters that give all three to a registry URI. */
        public String parameters() {
            return "ca_file=" + ca + "&cert_file=" + cert + "&key_file=" + key;
        }
    }

    public Certificates() {
        ca = write("ca.pem", sign(issuer, keys, List.of()));
    }

    public Path ca() {
        return ca;
    }

    /** An EC certificate for these IP addresses, URIs and DNS names, with its key in PKCS#8. */
    public Issued issue(String... names) {
        return issue("EC", true, names);
    }

    /** Without {@code pkcs8}, the key is in its algorithm's traditional format. */
    public Issued issue(String algorithm, boolean pkcs8, String... names) {
        KeyPair pair = generate(algorithm);
        String name = "leaf" + ++issued;
        try {
            return new Issued(
                    ca,
                    write(name + ".pem", sign(new X500Name("CN=" + name), pair, List.of(names))),
                    write(name + ".key", pkcs8 ? new JcaPKCS8Generator(pair.getPrivate(), null) : pair.getPrivate()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static KeyPair generate(String algorithm) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            if (!algorithm.startsWith("Ed")) {
                generator.initialize(algorithm.equals("EC") ? 256 : 2048);
            }
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private X509CertificateHolder sign(X500Name subject, KeyPair pair, List<String> names) {
        Instant now = Instant.now();
        X509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                issuer,
                BigInteger.valueOf(issued + 1L),
                Date.from(now.minusSeconds(3600)),
                Date.from(now.plusSeconds(86_400)),
                subject,
                pair.getPublic());
        try {
            builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(subject.equals(issuer)));
            if (!names.isEmpty()) {
                builder.addExtension(
                        Extension.subjectAlternativeName,
                        false,
                        new GeneralNames(names.stream()
                                .map(Certificates::alternativeName)
                                .toArray(GeneralName[]::new)));
            }
            return builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
        } catch (IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static GeneralName alternativeName(String name) {
        if (name.contains("://")) {
            return new GeneralName(GeneralName.uniformResourceIdentifier, name);
        }
        return new GeneralName(name.matches("[0-9.]+|.*:.*") ? GeneralName.iPAddress : GeneralName.dNSName, name);
    }

    private Path write(String name, Object value) {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter pem = new JcaPEMWriter(text)) {
            pem.writeObject(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return scratch.write(name, text.toString());
    }

    @Override
    public void close() {
        scratch.close();
    }
}
