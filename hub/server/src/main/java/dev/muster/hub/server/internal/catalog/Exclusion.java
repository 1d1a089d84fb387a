package dev.muster.hub.server.internal.catalog;

/** Why an endpoint that is registered is not listed. */
public sealed interface Exclusion permits Cordon, Split, CheckFailure {
    /** One word for the endpoint's state. */
    String state();

    /** On one line, for a person. */
    String describe();
}
