package dev.muster.discovery.internal.provider;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.SecretFiles;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.discovery.spi.ViewCache;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A registry URI's parameters, read alike by every backend. No message here shows a value that could be a secret. */
public final class UriOptions {
    public static final String CACHE_DIR = "cache_dir";

    private static final List<String> TLS_FILES = List.of("ca_file", "cert_file", "key_file");
    private static final Duration LONGEST = Duration.ofDays(365);

    private final RegistryUri uri;
    private final Map<String, String> parameters;

    /** A user's name, which may be empty, and the password as it is now. */
    public record Login(String user, Supplier<String> password) {
        @Override
        public String toString() {
            return "Login";
        }
    }

    /** Refuses every parameter but those of TLS and the backend's {@code own}. */
    public UriOptions(RegistryUri uri, String... own) {
        this.uri = uri;
        this.parameters = uri.parameters(Stream.of(List.of(own), List.of("tls"), TLS_FILES)
                .flatMap(List::stream)
                .toArray(String[]::new));
    }

    public Optional<String> text(String name) {
        return Optional.ofNullable(parameters.get(name));
    }

    public @Nullable Path file(String name) {
        return text(name).map(TextFiles::path).orElse(null);
    }

    public Duration duration(String name, Duration fallback, Duration least) {
        Duration duration;
        try {
            duration = text(name).map(Durations::parse).orElse(fallback);
        } catch (MalformedException quotesTheValue) {
            throw new MalformedException(
                    "the parameter " + name + " must be a time with its unit, such as 500ms or 10s");
        }
        if (duration.compareTo(least) < 0 || duration.compareTo(LONGEST) > 0) {
            throw new MalformedException(
                    "the parameter " + name + " is wrong: it must be from " + Text.duration(least) + " to a year");
        }
        return duration;
    }

    /** Null for plain text. Naming a file turns TLS on. {@code alsoOn} are further values of {@code tls} that do. */
    public @Nullable Tls tls(String... alsoOn) {
        boolean hasFiles = TLS_FILES.stream().anyMatch(parameters::containsKey);
        String setting = text("tls").orElse(String.valueOf(hasFiles)).toLowerCase(Locale.ROOT);
        if (setting.equals("true") || List.of(alsoOn).contains(setting)) {
            return Tls.fromFiles(file("ca_file"), file("cert_file"), file("key_file"));
        }
        if (!setting.equals("false")) {
            throw new MalformedException("the parameter tls must be "
                    + String.join(
                            ", ",
                            Stream.concat(Stream.of("true"), Stream.of(alsoOn)).toList()) + " or false");
        }
        if (hasFiles) {
            throw new MalformedException("with tls=false, the URI takes none of " + String.join(", ", TLS_FILES));
        }
        return null;
    }

    /**
     * The folder of {@code cache_dir}, if the URI has one.
     *
     * @param scope what besides the scheme decides which services the registry shows
     */
    public Optional<ViewCache> viewCache(String scope, List<Endpoint> servers) {
        return text(CACHE_DIR).map(folder -> {
            if (folder.isBlank()) {
                throw new MalformedException("the parameter " + CACHE_DIR + " must name a folder");
            }
            return ViewCache.in(TextFiles.path(folder), uri.scheme() + ":" + scope, servers);
        });
    }

    public int number(String name, int fallback) {
        if (!text(name).orElse("0").matches("[0-9]{1,6}")) {
            throw new MalformedException("the parameter " + name + " must be a whole number below a million");
        }
        return text(name).map(Integer::parseInt).orElse(fallback);
    }

    /** From {@code USER:PASSWORD@}, or from {@code USER@} and the parameter {@code password_file}; null for neither. */
    public @Nullable Login login() {
        Path file = file("password_file");
        if (uri.userInfo().isEmpty() && file == null) {
            return null;
        }
        String[] parts = uri.userInfo().orElse("").split(":", 2);
        if ((parts.length == 2) == (file != null)) {
            throw new MalformedException(
                    "give one password: as USER:PASSWORD@ before the hosts, or as USER@ with ?password_file=PATH");
        }
        String user = Text.percentDecode(parts[0]);
        if (file != null) {
            return new Login(user, SecretFiles.open(file));
        }
        String password = Text.percentDecode(parts[1]);
        return new Login(user, () -> password);
    }

    /**
     * Adds the files that a program's own settings name, each unless the URI has its own or no use for it.
     *
     * @param files by parameter: {@code token_file}, {@code ca_file}, {@code cert_file}, {@code key_file} and {@code cache_dir}
     */
    public static String withFiles(String uri, Function<String, Optional<String>> files) {
        String result = uri.strip();
        String scheme = RegistryUri.parse(result).scheme();
        List<String> usable = new ArrayList<>();
        if (!scheme.equals("memory") && !has(result, "tls=false")) {
            usable.addAll(TLS_FILES);
        }
        if (scheme.equals("hub") || scheme.equals("consul")) {
            usable.add(0, "token_file");
        }
        if (!scheme.equals("memory")) {
            usable.add(CACHE_DIR);
        }
        for (String parameter : usable) {
            String file =
                    has(result, parameter + "=") ? "" : files.apply(parameter).orElse("");
            if (!file.isBlank()) {
                result += (result.contains("?") ? "&" : "?") + parameter + "=" + Text.percentEncode(file);
            }
        }
        return result;
    }

    /** The environment variable that stands for a file's parameter. */
    public static String variableOf(String parameter) {
        String name = TLS_FILES.contains(parameter) ? "tls_" + parameter.replace("_file", "") : parameter;
        return "MUSTER_" + name.toUpperCase(Locale.ROOT);
    }

    private static boolean has(String uri, String parameter) {
        return uri.toLowerCase(Locale.ROOT).replace('?', '&').contains("&" + parameter);
    }
}
