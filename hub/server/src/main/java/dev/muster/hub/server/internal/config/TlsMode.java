package dev.muster.hub.server.internal.config;

import dev.muster.discovery.internal.json.JsonValue;
import java.util.Locale;

/** Whether a listener speaks TLS, and what it asks of its clients. */
public enum TlsMode {
    OFF,
    ON,
    /** A client may show a certificate, which must then be a trusted one. */
    OPTIONAL,
    /** Every client must show a trusted certificate. */
    REQUIRED;

    static TlsMode read(JsonValue json, String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "off", "false" -> OFF;
            case "on", "true" -> ON;
            case "optional" -> OPTIONAL;
            case "required" -> REQUIRED;
            default -> throw json.mustBe("off, on, or for client certificates optional or required");
        };
    }

    public boolean asksForCertificate() {
        return this == OPTIONAL || this == REQUIRED;
    }
}
