package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sample alerts, as Prometheus reads them, and against the meters that a hub really has. */
@Tag("long")
class AlertsTest extends OperatorFixture {
    private static final Path ALERTS = Path.of(System.getProperty("muster.root"), "deploy/prometheus/alerts.yaml");

    private static void promtool(String... arguments) throws InterruptedException {
        List<String> command = Stream.concat(Stream.of(Programs.find("promtool", "promtool")), Stream.of(arguments))
                .toList();
        try (Child promtool = Child.start(command, Map.of())) {
            assertThat(promtool.awaitExit()).as("%s", promtool).isZero();
        }
    }

    @Test
    void theyAreValidAndEachFiresOnlyWhenItShould() throws Exception {
        promtool("check", "rules", ALERTS.toString());
        promtool("test", "rules", "src/test/resources/alerts-test.yaml");
    }

    @Test
    void eachMeterAndLabelThatTheyNameIsOneOfAHubs() throws Exception {
        startCluster();
        String metrics = open.get("/metrics").text();
        String alerts = Files.readString(ALERTS);

        assertThat(Pattern.compile("muster_hub_\\w+").matcher(alerts).results().map(MatchResult::group))
                .hasSize(7)
                .allMatch(name -> metrics.contains("# TYPE " + name + " "));
        assertThat(Pattern.compile("(role|outcome)=\"\\w+\"")
                        .matcher(alerts)
                        .results()
                        .map(MatchResult::group))
                .hasSize(2)
                .allMatch(metrics::contains);
    }
}
