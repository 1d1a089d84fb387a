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
 * One token or certificate identity, and what it may do.
 *
 * @param token null if the rule is for an identity
 * @param label what the history calls a token
 * @param services the patterns of the services that it may register in
 * @param namespaces the patterns of the namespaces that it may use
 * @param operates whether it may set rules
 */
public record AccessRule(
        @Nullable TokenSource token,
        @Nullable String identity,
        String label,
        List<String> services,
        List<String> namespaces,
        boolean operates) {
    private static final List<String> KEYS = List.of("token_file", "identity", "services", "namespaces", "operate");
    private static final List<String> ALL = List.of("*");

    /** Where a rule's tokens come from. Reading a config opens no file. */
    public interface TokenSource {
        /** Returns what gives the current tokens, or throws {@link MalformedException} if there are none to begin with. */
        Supplier<List<String>> open();
    }

    public static AccessRule ofTokenFile(Path file, List<String> services) {
        return new AccessRule(() -> Tokens.open(file), null, String.valueOf(file.getFileName()), services, ALL, false);
    }

    public static AccessRule ofToken(String token, List<String> services) {
        Supplier<List<String>> fixed = () -> List.of(token);
        Tokens.check(token);
        return new AccessRule(
                () -> fixed,
                null,
                "a token",
                services.stream().map(AccessRule::checkPattern).toList(),
                ALL,
                false);
    }

    public static AccessRule ofIdentity(String identity, List<String> services) {
        return new AccessRule(
                null,
                checkIdentity(identity),
                identity,
                services.stream().map(AccessRule::checkPattern).toList(),
                ALL,
                false);
    }

    public AccessRule with(List<String> someNamespaces, boolean mayOperate) {
        if (someNamespaces.isEmpty()) {
            throw new MalformedException(
                    "an access rule's \"namespaces\" must name one at least: leave it out for all");
        }
        for (String pattern : someNamespaces) {
            if (!pattern.matches("[a-z0-9_*-]{1,63}")) {
                throw new MalformedException("the pattern " + Text.quote(pattern)
                        + " must be a namespace, in lower case, with * for any text");
            }
        }
        return new AccessRule(token, identity, label, services, List.copyOf(someNamespaces), mayOperate);
    }

    public boolean isConfined() {
        return !namespaces.contains("*");
    }

    /** The patterns of the services that it may set rules for. An operator who may register nowhere is not held to any. */
    public List<String> operated() {
        return !operates ? List.of() : services.isEmpty() ? ALL : services;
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
        boolean operates = json.get("operate").isPresent() && SettingReaders.flag(json.get("operate"));
        List<String> services = operates && !json.get("services").isPresent()
                ? List.of()
                : json.get("services").list(pattern -> pattern.parsed(AccessRule::checkPattern));
        AccessRule rule = json.get("identity").isPresent()
                ? json.get("identity").parsed(identity -> ofIdentity(identity, services))
                : ofTokenFile(json.get("token_file").parsed(text -> TextFiles.path(text.strip())), services);
        return rule.with(
                json.get("namespaces").isPresent() ? json.get("namespaces").list(JsonValue::string) : ALL, operates);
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
