package dev.muster.discovery.internal.security;

import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Shows the certificate that its files hold now. Each load has an alias of its own, so no handshake mixes two. */
final class ReloadedKeys extends X509ExtendedKeyManager {
    private final AtomicInteger loads = new AtomicInteger();
    private final Map<String, Identity> recent = new ConcurrentHashMap<>();
    private final ReloadedValue<String> alias;

    private record Identity(List<X509Certificate> chain, PrivateKey key) {}

    ReloadedKeys(Path certificate, Path key) {
        alias = new ReloadedValue<>(List.of(certificate, key), contents -> load(contents.get(0), contents.get(1)));
    }

    private String load(String certificate, String key) throws GeneralSecurityException {
        List<X509Certificate> chain = Pem.certificates(certificate);
        Identity identity = new Identity(chain, Pem.key(key, chain.get(0).getPublicKey()));
        int number = loads.incrementAndGet();
        recent.put(String.valueOf(number), identity);
        recent.remove(String.valueOf(number - 2));
        return String.valueOf(number);
    }

    private @Nullable String choose(String... keyTypes) {
        String current = alias.get();
        Identity identity = recent.get(current);
        return identity != null && List.of(keyTypes).contains(identity.key().getAlgorithm()) ? current : null;
    }

    @Override
    public X509Certificate @Nullable [] getCertificateChain(String alias) {
        Identity identity = recent.get(alias);
        return identity == null ? null : identity.chain().toArray(X509Certificate[]::new);
    }

    @Override
    public @Nullable PrivateKey getPrivateKey(String alias) {
        Identity identity = recent.get(alias);
        return identity == null ? null : identity.key();
    }

    @Override
    public @Nullable String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
        return choose(keyTypes);
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
        return choose(keyType);
    }

    @Override
    public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
        return choose(keyTypes);
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
        return choose(keyType);
    }

    @Override
    public String[] getClientAliases(String keyType, Principal[] issuers) {
        return Stream.ofNullable(choose(keyType)).toArray(String[]::new);
    }

    @Override
    public String[] getServerAliases(String keyType, Principal[] issuers) {
        return getClientAliases(keyType, issuers);
    }
}
