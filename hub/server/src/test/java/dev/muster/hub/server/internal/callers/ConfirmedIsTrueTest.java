package dev.muster.hub.server.internal.callers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Withdrawal;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Over random connects, cuts, freezes, restarts, picks and withdrawals, no caller uses an endpoint that was confirmed. */
class ConfirmedIsTrueTest {
    private static final int SEEDS = Integer.getInteger("seeds", 100);
    private static final int STEPS = 3_000;

    private static Map<Withdrawal.Outcome, Integer> run(
            Duration memory, Duration warmUp, int maxDisconnected, int maxFollows) {
        Map<Withdrawal.Outcome, Integer> outcomes = new EnumMap<>(Withdrawal.Outcome.class);
        for (int seed = 1; seed <= SEEDS; seed++) {
            Simulation simulation =
                    new Simulation(seed, Simulation.limits(memory, warmUp, maxDisconnected, maxFollows));
            try {
                simulation.run(STEPS);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e, e);
            }
            simulation.outcomes.forEach((outcome, count) -> outcomes.merge(outcome, count, Integer::sum));
        }
        return outcomes;
    }

    @ParameterizedTest(name = "with room for {0} disconnected callers and {1} follows")
    @CsvSource({"1000, 1000", "1, 9"})
    void noCoveredCallerHoldsOrStartsAPickAfterAConfirmation(int maxDisconnected, int maxFollows) {
        assertThat(run(Simulation.MEMORY, Simulation.WARM_UP, maxDisconnected, maxFollows))
                .containsOnlyKeys(
                        Withdrawal.Outcome.CONFIRMED, Withdrawal.Outcome.UNCONFIRMED, Withdrawal.Outcome.TIMED_OUT)
                .allSatisfy((outcome, count) -> assertThat(count).isGreaterThan(5 * SEEDS));
    }

    @Test
    void theCheckFindsAHubThatForgetsCallersWithTheirGrace() {
        assertThatThrownBy(() -> run(Duration.ZERO, Simulation.WARM_UP, 1000, 1000))
                .hasMessageContaining("confirmed withdrawal");
    }

    @Test
    void theCheckFindsAHubThatDoesNotWarmUp() {
        assertThatThrownBy(() -> run(Simulation.MEMORY, Duration.ZERO, 1000, 1000))
                .hasMessageContaining("confirmed withdrawal");
    }
}
