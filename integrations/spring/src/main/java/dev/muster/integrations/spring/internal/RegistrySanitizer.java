package dev.muster.integrations.spring.internal;

import java.util.regex.Pattern;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;

/**
 * Hides a registry URI that has a password, even where {@code env} and {@code configprops} are told to show values. The URI
 * can also be inside another value: the JVM's command line, {@code SPRING_APPLICATION_JSON}, or a placeholder's source.
 */
final class RegistrySanitizer implements SanitizingFunction {
    /** The property's name, as a key, a variable or nested JSON spells it. */
    private static final Pattern PROPERTY = Pattern.compile("(?is)muster(?:[._]|\"\\s*:\\s*\\{.*\")registry");

    /** The URI up to its last at sign, or empty if it has none. */
    private final String login;

    RegistrySanitizer(String uri) {
        this.login = uri.substring(0, uri.lastIndexOf('@') + 1).strip();
    }

    @Override
    public SanitizableData apply(SanitizableData data) {
        String value = String.valueOf(data.getValue());
        boolean secret = value.contains("@")
                && (PROPERTY.matcher(data.getKey()).find()
                        || PROPERTY.matcher(value).find()
                        || (!login.isEmpty() && value.contains(login)));
        return secret ? data.withSanitizedValue() : data;
    }
}
