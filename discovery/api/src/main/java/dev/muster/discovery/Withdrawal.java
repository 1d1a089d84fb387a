package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How leaving a service ended. Immutable. */
public final class Withdrawal {
    /** What is known about the endpoint and its callers. */
    public enum Outcome {
        /** It is unlisted, and every caller has dropped it and closed its picks. */
        CONFIRMED,
        /** It is unlisted, but the registry cannot know whether every caller has let go. */
        UNCONFIRMED,
        /** It is unlisted, but {@link Withdrawal#waitingFor()} had not let go by the deadline. */
        TIMED_OUT,
        /** A write went unanswered, so it may stay listed for up to one TTL. */
        UNKNOWN
    }

    private final Outcome outcome;
    private final List<String> waitingFor;
    private final String reason;

    private Withdrawal(Outcome outcome, Collection<String> waitingFor, String reason) {
        this.outcome = outcome;
        this.waitingFor = List.copyOf(waitingFor);
        this.reason = Text.escape(reason);
    }

    /** For backends: an outcome that names no caller, with the usual reason for it. */
    public static Withdrawal of(Outcome outcome) {
        return new Withdrawal(
                requireNonNull(outcome),
                List.of(),
                switch (outcome) {
                    case CONFIRMED -> "";
                    case UNCONFIRMED -> "the registry cannot tell whether every caller has let go";
                    case TIMED_OUT -> "a caller had not let go";
                    case UNKNOWN -> "a write went unanswered, so the entry may last one more TTL";
                });
    }

    /** For backends: {@link Outcome#UNCONFIRMED}, with the callers that may not have let go, if any are known, and why. */
    public static Withdrawal unconfirmed(Collection<String> waitingFor, String reason) {
        return new Withdrawal(Outcome.UNCONFIRMED, waitingFor, reason);
    }

    /** For backends: {@link Outcome#TIMED_OUT}, with the names of the callers that had not let go. */
    public static Withdrawal timedOut(Collection<String> waitingFor) {
        return timedOut(
                waitingFor, waitingFor.stream().map(Text::quote).collect(Collectors.joining(", ")) + " had not let go");
    }

    /** For backends: as {@link #timedOut(Collection)}, with what is known of those callers. */
    public static Withdrawal timedOut(Collection<String> waitingFor, String reason) {
        return new Withdrawal(Outcome.TIMED_OUT, waitingFor, reason);
    }

    public Outcome outcome() {
        return outcome;
    }

    /** The names of the callers that had not let go, or that the registry could not hear from. Empty when confirmed. */
    public List<String> waitingFor() {
        return waitingFor;
    }

    /** Why it was not confirmed, on one line, for a person. Its wording may change, so it is no part of equality. */
    public Optional<String> reason() {
        return outcome == Outcome.CONFIRMED ? Optional.empty() : Optional.of(reason);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Withdrawal that && outcome == that.outcome && waitingFor.equals(that.waitingFor);
    }

    @Override
    public int hashCode() {
        return Objects.hash(outcome, waitingFor);
    }

    @Override
    public String toString() {
        return switch (outcome) {
            case CONFIRMED -> "confirmed: every caller has let go";
            case UNCONFIRMED -> "unconfirmed: " + reason;
            case TIMED_OUT -> "timed out: " + reason;
            case UNKNOWN -> "unknown: " + reason;
        };
    }
}
