package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.hub.protocol.internal.Tokens;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One token or certificate identity, and the patterns of the services that it may register in.
 *
 * @param token null if the rule is for an identity
 */
public record AccessRule(
        @Nullable TokenSource token, @Nullable String identity, List<String> services) {
    private static final List<String> KEYS = List.of("token_file", "identity", "services");

    /** Where a rule's tokens come from. Reading a config opens no file. */
    public interface TokenSource {
        /** Returns what gives the current tokens, or throws {@link MalformedException} if there are none to begin with. */
        Supplier<List<String>> open();
    }

    public static AccessRule ofTokenFile(Path file, List<String> services) {
        return new AccessRule(() -> Tokens.open(file), null, services);
    }

    public static AccessRule ofToken(String token, List<String> services) {
        Supplier<List<String>> fixed = () -> List.of(token);
        Tokens.check(token);
        return new AccessRule(
                () -> fixed,
                null,
                services.stream().map(AccessRule::checkPattern).toList());
    }

    public static AccessRule ofIdentity(String identity, List<String> services) {
        return new AccessRule(
                null,
                checkIdentity(identity),
                services.stream().map(AccessRule::checkPattern).toList());
    }

    static AccessRule read(JsonValue json) {
        for (String key : json.map(value -> value).keySet()) {
            if (!KEYS.contains(key)) {
                throw UnknownKeys.unknown("access.", key, KEYS);
            }
        }
        if (json.get("token_file").isPresent() == json.get("identity").isPresent()) {
            throw new MalformedException("each rule under \"access\" has either a token_file or an identity");
        }
        List<String> services = json.get("services").list(pattern -> pattern.parsed(AccessRule::checkPattern));
        if (json.get("identity").isPresent()) {
            return new AccessRule(null, json.get("identity").parsed(AccessRule::checkIdentity), services);
        }
        return ofTokenFile(json.get("token_file").parsed(text -> TextFiles.path(text.strip())), services);
    }

    private static String checkPattern(String pattern) {
        if (!pattern.matches("[A-Za-z0-9._*-]{1,128}")) {
            throw new MalformedException(
                    "the pattern " + Text.quote(pattern) + " must be a service's name, with * for any text");
        }
        return pattern;
    }

    private static String checkIdentity(String identity) {
        if (!identity.matches("[!-~]{1,2048}")) {
            throw new MalformedException(
                    "the identity " + Text.quote(identity) + " must be a URI or a DNS name, with * for any text");
        }
        return identity;
    }
}
