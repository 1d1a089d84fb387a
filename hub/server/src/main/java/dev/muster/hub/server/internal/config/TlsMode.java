package dev.muster.hub.server.internal.config;

/** Whether a listener speaks TLS, and what it asks of its clients. */
public enum TlsMode {
    OFF,
    ON,
    /** A client may show a certificate, which must then be a trusted one. */
    OPTIONAL,
    /** Every client must show a trusted certificate. */
    REQUIRED;

    public boolean asksForCertificate() {
        return this == OPTIONAL || this == REQUIRED;
    }
}
