package dev.muster.tests.torture.member;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.NoEndpointException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Picks from plain Views, and holds each pick for a while, as a call would. It records a pick after it has it and the
 * release before it lets go, so the pick was open for all of the recorded time.
 */
final class Picker implements AutoCloseable {
    private static final int USUAL_HOLD_MILLIS = 400;
    private static final int LONG_HOLD_MILLIS = 1500;

    private final Console console;
    private final List<View> views;
    private final Random random;
    private final ScheduledExecutorService releases = Executors.newSingleThreadScheduledExecutor();
    private long picks;

    /** A View that is given twice is picked from twice as often. */
    Picker(Console console, List<View> views, Random random) {
        this.console = console;
        this.views = views;
        this.random = random;
    }

    /** One thread calls it. */
    void pick() {
        View view = views.get(random.nextInt(views.size()));
        Pick pick;
        try {
            pick = view.pick();
        } catch (NoEndpointException nothingListed) {
            return;
        }
        long number = ++picks;
        console.tell(Kind.PICK, "pick", number, "service", view.service(), "label", Services.label(pick.endpoint()));
        Runnable release = () -> {
            console.tell(Kind.RELEASE, "pick", number);
            pick.close();
        };
        int hold = random.nextInt(random.nextInt(10) == 0 ? LONG_HOLD_MILLIS : USUAL_HOLD_MILLIS);
        var unused = releases.schedule(release, hold, MILLISECONDS);
    }

    /** Waits until the open picks have been released. */
    @Override
    public void close() {
        releases.close();
    }
}
