package dev.muster.discovery.internal.security;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads certificates and private keys from PEM text. No message here shows a key. */
final class Pem {
    private static final Pattern BLOCK = Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END \\1-----");
    private static final byte SEQUENCE = 0x30;
    private static final byte OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {0x02, 0x01, 0x00};

    private Pem() {}

    /** Only the ASCII of a file counts, so its remarks may be in any encoding. Without their zero bytes, UTF-16's letters are ASCII too. */
    static String text(byte[] file) {
        return new String(file, StandardCharsets.ISO_8859_1).replace("\0", "");
    }

    private static Stream<byte[]> blocks(String text, String label) {
        return BLOCK.matcher(text)
                .results()
                .filter(block -> requireNonNull(block.group(1)).matches(label))
                .map(block -> Base64.getMimeDecoder().decode(block.group(2)));
    }

    static List<X509Certificate> certificates(String text) throws GeneralSecurityException {
        CertificateFactory factory = CertificateFactory.getInstance("X.509");
        List<X509Certificate> certificates = new ArrayList<>();
        for (byte[] der : blocks(text, "CERTIFICATE").toList()) {
            certificates.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(der)));
        }
        if (certificates.isEmpty()) {
            throw new MalformedException("found no BEGIN CERTIFICATE block");
        }
        if (certificates.size() < text.split("-----BEGIN CERTIFICATE-----", -1).length - 1) {
            throw new MalformedException("a certificate is cut short");
        }
        return certificates;
    }

    /** The key that belongs to {@code owner}, from PKCS#8, or from the older PKCS#1 or SEC1. */
    static PrivateKey key(String text, PublicKey owner) throws GeneralSecurityException {
        byte[] pkcs8 = blocks(text, "PRIVATE KEY")
                .findFirst()
                .or(() -> blocks(text, "(RSA|EC) PRIVATE KEY").findFirst().map(bare -> wrap(bare, owner)))
                .orElseThrow(() -> new MalformedException(
                        text.contains("ENCRYPTED")
                                ? "the key is encrypted: give it without a passphrase"
                                : "found no BEGIN PRIVATE KEY block"));
        try {
            PrivateKey key =
                    KeyFactory.getInstance(owner.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            if (belongs(key, owner)) {
                return key;
            }
        } catch (GeneralSecurityException otherKind) {
            // Reported below, like any key that is not the certificate's.
        }
        throw new MalformedException("the key is not the certificate's");
    }

    private static boolean belongs(PrivateKey key, PublicKey owner) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (owner.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> owner.getAlgorithm();
                });
        signature.initSign(key);
        signature.update(VERSION_ZERO);
        byte[] signed = signature.sign();
        signature.initVerify(owner);
        signature.update(VERSION_ZERO);
        return signature.verify(signed);
    }

    /** PKCS#8 is a version, the algorithm and the bare key. The algorithm is the first element of the public key. */
    private static byte[] wrap(byte[] bare, PublicKey owner) {
        byte[] info = owner.getEncoded();
        int start = 2 + (info[1] < 0 ? info[1] & 0x7F : 0);
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return element(SEQUENCE, VERSION_ZERO, algorithm, element(OCTET_STRING, bare));
    }

    private static byte[] element(byte tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream der = new ByteArrayOutputStream();
        der.write(tag);
        if (length > 0xFF) {
            der.write(0x82);
            der.write(length >> 8);
        } else if (length > 0x7F) {
            der.write(0x81);
        }
        der.write(length);
        Stream.of(parts).forEach(der::writeBytes);
        return der.toByteArray();
    }
}
