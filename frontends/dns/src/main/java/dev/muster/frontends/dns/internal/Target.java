package dev.muster.frontends.dns.internal;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.Name;

/**
 * An endpoint as DNS can show it.
 *
 * @param ip null if only its name is known
 * @param host what an SRV record points to
 */
record Target(@Nullable InetAddress ip, Name host, int port, int weight, Set<String> tags) {
    /**
     * Up to {@code most} of them, in a random order in which each comes first as often as its weight says. That is all that an
     * A record can show of a weight.
     */
    static List<Target> shuffled(List<Target> targets, int most) {
        record Drawn(double key, Target target) {}
        Random random = ThreadLocalRandom.current();
        int start = random.nextInt(targets.size());
        Drawn[] drawn = new Drawn[Math.min(most, targets.size())];
        for (int i = 0; i < drawn.length; i++) {
            Target target = targets.get((start + i) % targets.size());
            drawn[i] = new Drawn(random.nextExponential() / target.weight, target);
        }
        Arrays.sort(drawn, Comparator.comparingDouble(Drawn::key));
        return Stream.of(drawn).map(Drawn::target).toList();
    }
}
