package dev.muster.hub.server.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.config.AccessRule;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides what a request may do, from its token and its certificate. A hub with no rule lets anyone do anything. */
public final class Access {
    /** Only a rule that is not confined matches this. */
    public static final String EVERY_NAMESPACE = "*";

    private final List<TokenRule> tokenRules = new ArrayList<>();
    private final List<IdentityHolder> identities = new ArrayList<>();
    private final boolean protectReads;
    private final boolean confines;

    /** Replaced whole at a reload. A rule always has a token, so no reload can leave this empty and the hub open. */
    private volatile List<TokenHolder> tokens;

    /** What a route asks of its caller. */
    public enum Need {
        NOTHING,
        READER,
        REGISTRANT,
        OPERATOR
    }

    private record TokenRule(Supplier<List<String>> tokens, AccessRule rule) {}

    private record TokenHolder(ByteBuffer digest, AccessRule rule) {}

    private record IdentityHolder(Glob identity, AccessRule rule) {
        /** Only a URI has a colon. A pattern for DNS names must not match the end of one. */
        boolean isNamed(String name) {
            return (identity.pattern().equals("*") || identity.pattern().contains(":") == name.contains(":"))
                    && identity.matches(name);
        }
    }

    public Access(List<AccessRule> rules, boolean protectReads) {
        this.protectReads = protectReads;
        this.confines = rules.stream().anyMatch(AccessRule::isConfined);
        for (AccessRule rule : rules) {
            if (rule.token() != null) {
                tokenRules.add(new TokenRule(rule.token().open(), rule));
            } else {
                identities.add(new IdentityHolder(new Glob(requireNonNull(rule.identity())), rule));
            }
        }
        tokens = holders(tokenRules);
    }

    private static List<TokenHolder> holders(List<TokenRule> rules) {
        return rules.stream()
                .flatMap(rule -> rule.tokens().get().stream()
                        .map(token -> new TokenHolder(ByteBuffer.wrap(digest(token)), rule.rule())))
                .toList();
    }

    public boolean hasTokens() {
        return !tokenRules.isEmpty();
    }

    /** Takes up what the token files hold now, and returns whether that changed anything. It may wait for a disk. */
    public boolean reloadTokens() {
        List<TokenHolder> before = tokens;
        tokens = holders(tokenRules);
        return !tokens.equals(before);
    }

    private static byte[] digest(String token) {
        return Secrets.sha256(token.getBytes(UTF_8));
    }

    /** Whether any rule is for some namespaces only. If none is, a request's namespace makes no difference here. */
    public boolean confines() {
        return confines;
    }

    /** Throws the 401 to answer, if the caller falls short of the need. */
    public void admit(Need need, @Nullable String authorization, Caller caller, String namespace) {
        switch (need) {
            case NOTHING -> {}
            case READER -> {
                if (!readableNamespaces(authorization, caller).test(namespace)) {
                    throw outside(namespace);
                }
            }
            case REGISTRANT -> permit(authorization, caller, namespace).checkMayRegister();
            case OPERATOR -> permit(authorization, caller, namespace).checkIsOperator();
        }
    }

    /** Whether {@link #admit} would let this caller in now. */
    public boolean admits(Need need, @Nullable String authorization, Caller caller, String namespace) {
        try {
            admit(need, authorization, caller, namespace);
            return true;
        } catch (HubException refused) {
            return false;
        }
    }

    /** Throws the 401 to answer, if the caller may read nothing. */
    public Predicate<String> readableNamespaces(@Nullable String authorization, Caller caller) {
        if (!protectReads) {
            return namespace -> true;
        }
        List<AccessRule> rules = rulesOf(authorization, caller);
        return namespace -> rules.stream().anyMatch(rule -> Glob.anyMatches(rule.namespaces(), namespace));
    }

    /** Returns all that the caller's token and identities allow in a namespace, or throws the 401 to answer. */
    public Permit permit(@Nullable String authorization, Caller caller, String namespace) {
        if (tokens.isEmpty() && identities.isEmpty()) {
            return Permit.EVERYTHING;
        }
        List<AccessRule> rules = rulesOf(authorization, caller).stream()
                .filter(rule -> Glob.anyMatches(rule.namespaces(), namespace))
                .toList();
        if (rules.isEmpty()) {
            throw outside(namespace);
        }
        AccessRule shown =
                rules.stream().filter(AccessRule::operates).findFirst().orElse(rules.getFirst());
        return new Permit(
                rules.stream().flatMap(rule -> rule.services().stream()).toList(),
                rules.stream().flatMap(rule -> rule.operated().stream()).toList(),
                rules.stream().anyMatch(rule -> rule.services().contains("*") && !rule.isConfined()),
                shown.identity() == null ? shown.label() : caller.identities().getFirst());
    }

    private static HubException outside(String namespace) {
        return Permit.forbidden(
                namespace.equals(EVERY_NAMESPACE)
                        ? "use what all namespaces share"
                        : "use the namespace " + Text.quote(namespace));
    }

    /** There is at least one, or it throws the 401 to answer. */
    private List<AccessRule> rulesOf(@Nullable String authorization, Caller caller) {
        List<AccessRule> matched = new ArrayList<>();
        Optional<String> token = bearer(authorization);
        if (token.isPresent() && !matched.addAll(ofToken(digest(token.get())))) {
            throw unknown("the token is not this hub's");
        }
        List<String> names = identities.isEmpty() ? List.of() : caller.identities();
        identities.stream()
                .filter(holder -> names.stream().anyMatch(holder::isNamed))
                .forEach(holder -> matched.add(holder.rule()));
        if (matched.isEmpty()) {
            throw unknown(
                    names.isEmpty()
                            ? "this hub needs "
                                    + (tokens.isEmpty()
                                            ? "a client certificate"
                                            : "its token: send Authorization: Bearer TOKEN")
                            : "this hub has no access rule for " + Text.quote(names.getFirst()));
        }
        return matched;
    }

    /** Stands for the token or the identity by which the hub knows this caller; null if it knows neither. */
    public @Nullable Object principal(@Nullable String authorization, Caller caller) {
        ByteBuffer token =
                bearer(authorization).map(text -> ByteBuffer.wrap(digest(text))).orElse(null);
        if (token != null && !ofToken(token.array()).isEmpty()) {
            return token;
        }
        return caller.identities().stream().findFirst().orElse(null);
    }

    private static Optional<String> bearer(@Nullable String authorization) {
        return Optional.ofNullable(authorization)
                .filter(header -> header.regionMatches(true, 0, "Bearer ", 0, 7))
                .map(header -> header.substring(7).strip());
    }

    /** Compares every digest in full, so that the time taken shows neither a token nor its length. */
    private List<AccessRule> ofToken(byte[] digest) {
        return tokens.stream()
                .filter(holder -> MessageDigest.isEqual(holder.digest().array(), digest))
                .map(TokenHolder::rule)
                .toList();
    }

    static HubException unknown(String problem) {
        return new HubException(ErrorCode.UNAUTHORIZED, problem).withReason(Wire.REASON_TOKEN);
    }
}
