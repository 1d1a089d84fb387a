package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Scales weights so that each side of a split has its share. The side with more endpoints is scaled by a round factor, the highest
 * that keeps all within 16 bits. So when an endpoint comes or goes, usually only the smaller side's weights change.
 */
final class SplitWeights {
    private static final int MAX_WEIGHT = 65_535;

    /** 50,000, 20,000, 10,000, 5,000 and so on, down to one that makes every weight 1. */
    private static final double[] FACTORS = IntStream.rangeClosed(-4, 5)
            .mapToDouble(exponent -> StrictMath.pow(10, -exponent))
            .flatMap(power -> DoubleStream.of(5 * power, 2 * power, power))
            .toArray();

    private SplitWeights() {}

    /** The weights of {@code available} are all above 0. Any other endpoint keeps its own, as all do if one side is empty. */
    static ToIntFunction<Endpoint> of(Split split, List<Endpoint> available) {
        List<Endpoint> matching =
                available.stream().filter(split.selector()::matches).toList();
        List<Endpoint> others = available.stream()
                .filter(endpoint -> !split.selector().matches(endpoint))
                .toList();
        if (split.isSwitch() || matching.isEmpty() || others.isEmpty()) {
            return Endpoint::weight;
        }
        Map<String, Integer> byId = matching.size() > others.size()
                ? scale(matching, others, Split.ALL - split.basisPoints())
                : scale(others, matching, split.basisPoints());
        return endpoint -> byId.getOrDefault(endpoint.id(), endpoint.weight());
    }

    private static Map<String, Integer> scale(List<Endpoint> larger, List<Endpoint> smaller, int smallerShare) {
        IntSummaryStatistics small = smaller.stream().mapToInt(Endpoint::weight).summaryStatistics();
        int heaviest = larger.stream().mapToInt(Endpoint::weight).max().orElseThrow();
        DoubleUnaryOperator smallerFactorFor = factor -> (double) larger.stream()
                        .mapToLong(endpoint -> fit(Math.round(endpoint.weight() * factor)))
                        .sum()
                * smallerShare
                / (Split.ALL - smallerShare)
                / small.getSum();
        double factor = DoubleStream.of(FACTORS)
                .filter(each -> heaviest * each <= MAX_WEIGHT
                        && smallerFactorFor.applyAsDouble(each) * small.getMax() <= MAX_WEIGHT)
                .findFirst()
                .orElse(0);

        Map<String, Integer> weights = new HashMap<>();
        larger.forEach(endpoint -> weights.put(endpoint.id(), fit(Math.round(endpoint.weight() * factor))));
        // What one loses by rounding goes to the next, so that the side's sum is right even where its weights are tiny.
        double smallerFactor = smallerFactorFor.applyAsDouble(factor);
        double owed = 0;
        for (Endpoint endpoint : smaller.stream()
                .sorted(Comparator.comparing(Endpoint::id).thenComparingInt(Endpoint::weight))
                .toList()) {
            owed += endpoint.weight() * smallerFactor;
            int weight = fit(Math.round(owed));
            weights.put(endpoint.id(), weight);
            owed -= weight;
        }
        return weights;
    }

    private static int fit(long weight) {
        return Math.clamp(weight, 1, MAX_WEIGHT);
    }
}
