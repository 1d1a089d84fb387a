package dev.muster.hub.server.internal.catalog;

/** Why a static endpoint has not passed its check. */
public record CheckFailure(String reason) implements Exclusion {
    public static final CheckFailure UNCHECKED = new CheckFailure("");

    @Override
    public String state() {
        return equals(UNCHECKED) ? "unchecked" : "failing";
    }

    @Override
    public String describe() {
        return equals(UNCHECKED) ? "its check has yet to run" : "its check fails: " + reason;
    }
}
