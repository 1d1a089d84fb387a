package dev.muster.discovery.testkit;

import java.util.List;
import java.util.stream.Stream;

/**
 * A failure that a backend must ride out. Unlike the {@link Conformance} check, scenarios kill and erase the registry, so
 * they are for tests. They need no test framework.
 */
public final class Scenario {
    private final String name;
    private final Script script;

    interface Script {
        void run(ScenarioContext stage) throws Exception;
    }

    Scenario(String name, Script script) {
        this.name = name;
        this.script = script;
    }

    /** Every scenario. A later release may add more. */
    public static List<Scenario> all() {
        return Stream.of(HoldingScenarios.all(), FollowingScenarios.all(), PublishingScenarios.all())
                .flatMap(List::stream)
                .toList();
    }

    /** The promise that it tries. */
    public String name() {
        return name;
    }

    /** Takes a few seconds, and throws {@link ConformanceException} if the backend breaks the promise. */
    public void run(Rig rig) throws InterruptedException {
        try (ScenarioContext stage = new ScenarioContext(rig)) {
            script.run(stage);
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception | AssertionError e) {
            throw new ConformanceException(name, e);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
