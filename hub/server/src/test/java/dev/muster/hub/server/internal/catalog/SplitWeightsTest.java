package dev.muster.hub.server.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.Selector;
import java.time.Instant;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SplitWeightsTest {
    private static final Selector CANARY = Selector.where("canary", "yes").in("s");

    private static List<Endpoint> fleet(int canaries, int others, IntUnaryOperator weight) {
        return IntStream.range(0, canaries + others)
                .mapToObj(i -> Endpoint.of("h", 1)
                        .withId("e" + i)
                        .withWeight(weight.applyAsInt(i))
                        .withMetadata("canary", i < canaries ? "yes" : "no"))
                .toList();
    }

    private static ToIntFunction<Endpoint> weights(int basisPoints, List<Endpoint> fleet) {
        return SplitWeights.of(new Split(CANARY, basisPoints, new Author("a", null, Instant.EPOCH)), fleet);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 100, 500, 3333, 5000, 9500, 9900})
    void theSmallerShareIsRightToAFiftiethForAnySizesAndWeights(int basisPoints) {
        List<IntUnaryOperator> kinds = List.of(i -> 100, i -> 1, i -> 65_535, i -> 50 + i * 37 % 200);
        for (int canaries : List.of(1, 2, 3, 30, 300)) {
            for (int others : List.of(1, 2, 27, 500)) {
                for (IntUnaryOperator kind : kinds) {
                    List<Endpoint> fleet = fleet(canaries, others, kind);
                    ToIntFunction<Endpoint> weights = weights(basisPoints, fleet);
                    double share = (double) Split.ALL
                            * fleet.stream()
                                    .filter(CANARY::matches)
                                    .mapToInt(weights)
                                    .sum()
                            / fleet.stream().mapToInt(weights).sum();
                    // A weight has 16 bits and is at least 1, so one endpoint can have no more than 65,535 times
                    // another's share,
                    // and the round factor may use only 2/5 of that range.
                    double ratio = (double) basisPoints * others / ((Split.ALL - basisPoints) * canaries);
                    if (Math.max(ratio, 1 / ratio) < 65_535 / 2.5) {
                        assertThat(Math.abs(share - basisPoints))
                                .as("%d among %d", canaries, others)
                                .isLessThanOrEqualTo(Math.min(basisPoints, Split.ALL - basisPoints) / 50.0);
                    }
                    assertThat(fleet.stream().mapToInt(weights)).allMatch(weight -> weight >= 1 && weight <= 65_535);
                }
            }
        }
    }

    @Test
    void withinASideTheWeightsKeepTheirRatioAndZeroStaysZero() {
        List<Endpoint> fleet = fleet(2, 3, i -> 100 * (i + 1));
        ToIntFunction<Endpoint> weights = weights(2000, fleet);

        assertThat(fleet.stream().mapToInt(weights)).containsExactly(10_000, 20_000, 30_000, 40_000, 50_000);
        assertThat(weights.applyAsInt(Endpoint.of("h", 1).withWeight(0))).isZero();
    }

    @Test
    void anotherEndpointOnTheLargerSideLeavesThatSidesWeightsAlone() {
        List<Endpoint> before = fleet(3, 40, i -> 100);
        Endpoint old = before.getLast();

        assertThat(weights(500, fleet(3, 41, i -> 100)).applyAsInt(old))
                .isEqualTo(weights(500, before).applyAsInt(old));
    }
}
