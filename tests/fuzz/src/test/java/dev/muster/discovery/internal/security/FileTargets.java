package dev.muster.discovery.internal.security;

import static dev.muster.tests.fuzz.Target.require;
import static java.nio.charset.StandardCharsets.UTF_16;

import dev.muster.tests.fuzz.Target;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.interfaces.ECPrivateKey;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** Token, password and key files. */
public final class FileTargets {
    /** The version, the algorithm and their headers, which PKCS#8 puts before a P-256 key. */
    private static final int WRAPPING_BYTES = 28;

    /** What OpenSSL writes before a key that it takes out of a PKCS#12 file. */
    private static final String EXPORT_PREAMBLE = """
            Bag Attributes
                friendlyName: hub
                localKeyID: 54 69 6D 65 20 31 37 30 30 30 30 30 30 30 30 30 30 30
            Key Attributes: <No Attributes>
            """;

    private static final KeyPair KEYS = sameKeysEachRun();

    private FileTargets() {}

    public static List<Target<?>> all() {
        byte[] pkcs8 = KEYS.getPrivate().getEncoded();
        return List.of(
                Target.ofBytes("discovery/secret", FileTargets::readSecret)
                        .printedBy(secret -> secret + "\r\n")
                        .from("hünter 2")
                        .fromBytes("s3cret\r\n".getBytes(UTF_16)),
                // Whoever reads a key turns this exception into one that names the file.
                Target.ofText("discovery/key", FileTargets::readKey)
                        .refusingWith(IllegalArgumentException.class)
                        .obeying((input, key) -> require(
                                ((ECPrivateKey) key).getS().equals(((ECPrivateKey) KEYS.getPrivate()).getS()),
                                "no other key passes for the certificate's"))
                        .fromText(
                                pem("PRIVATE KEY", pkcs8),
                                EXPORT_PREAMBLE + pem("PRIVATE KEY", pkcs8),
                                pem("EC PRIVATE KEY", Arrays.copyOfRange(pkcs8, WRAPPING_BYTES, pkcs8.length))));
    }

    private static String readSecret(byte[] contents) {
        try {
            Path file = Files.createTempFile("secret", "");
            try {
                return SecretFiles.open(Files.write(file, contents)).get();
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static PrivateKey readKey(String text) {
        try {
            return Pem.key(text, KEYS.getPublic());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String pem(String label, byte[] der) {
        return "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(der) + "\n-----END " + label
                + "-----\n";
    }

    private static KeyPair sameKeysEachRun() {
        try {
            SecureRandom random = SecureRandom.getInstance("SHA1PRNG");
            random.setSeed(1);
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256, random);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
