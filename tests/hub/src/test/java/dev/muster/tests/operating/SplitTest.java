package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.tests.support.Events;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SplitTest extends OperatingFixture {
    @BeforeEach
    void startHub() {
        start();
    }

    /** From the list that any caller gets, an older one too. */
    private double percentOf(String key, String value) {
        List<Endpoint> listed = client.resolve("web").endpoints();
        return 100.0
                * listed.stream()
                        .filter(endpoint -> value.equals(endpoint.metadata().get(key)))
                        .mapToInt(Endpoint::weight)
                        .sum()
                / listed.stream().mapToInt(Endpoint::weight).sum();
    }

    @Test
    void theShareStaysRightAsEitherSideScalesOrIsCordoned() {
        register("web", "old-0");
        register("web", "old-1");
        operator.split("web", "version", "2", 5);
        assertThat(client.resolve("web").endpoints())
                .extracting(Endpoint::weight)
                .containsOnly(100);

        List<Lease> leases = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            leases.add(i % 10 == 0 ? register("web", "new-" + i, "version", "2") : register("web", "old-" + (i + 2)));
            assertThat(percentOf("version", "2")).isBetween(4.99, 5.01);
        }
        operator.cordon(Selector.endpoint("web", "new-10"));
        for (Lease lease : leases.subList(1, 30)) {
            client.deregister(lease);
            assertThat(percentOf("version", "2")).isBetween(4.99, 5.01);
        }
        assertThat(operator.rules().splits()).singleElement().satisfies(split -> {
            assertThat(split.matching().endpoints()).isOne();
            assertThat(split.others().percent()).isEqualTo(95);
        });

        operator.clearSplit("web");
        assertThat(client.resolve("web").endpoints())
                .extracting(Endpoint::weight)
                .containsExactly(100, 100, 100);
        assertThatThrownBy(() -> operator.clearSplit("web")).hasMessage("web has no split");
    }

    @Test
    void aSwitchUnlistsOneSideAndWaitsForItsCallsAndNeverShowsAnEmptyList() throws Exception {
        register("web", "blue", "colour", "blue");
        register("web", "green", "colour", "green");
        operator.split("web", "colour", "green", 0);
        Events watch = closing(open.events("/v1/services/web/endpoints/watch"));
        assertThat(watch.next("snapshot").findValuesAsString("id")).containsExactly("blue");
        Pick call = pick(follow("web", "checkout"), "blue");

        Future<Unlisting> switched = async(() -> operator.split("web", "colour", "green", 100));
        assertThat(watch.next("change").get("put").findValuesAsString("id")).containsExactly("green");
        assertThat(watch.next("change").get("removed").toString()).isEqualTo("[\"blue\"]");
        awaitWaitingFor("checkout");
        call.close();

        assertThat(switched.get().endpoints())
                .extracting(Unlisting.Unlisted::id)
                .containsExactly("blue");
        assertThat(switched.get().withdrawal().waitingFor()).containsExactly("a watcher at 127.0.0.1");
    }

    @Test
    void ifOneSideIsEmptyTheOtherTakesAllAndASwitchSaysSo() {
        register("web", "blue", "colour", "blue");

        Withdrawal result = operator.split("web", "colour", "green", 100).withdrawal();
        assertThat(result.reason()).get().asString().contains("the other side of the split has no endpoint");
        assertThat(listedIds("web")).containsExactly("blue");

        Lease green = register("web", "green", "colour", "green");
        assertThat(listedIds("web")).containsExactly("green");
        operator.cordon(Selector.endpoint("web", "green"));
        assertThat(listedIds("web")).containsExactly("blue");
        operator.uncordon(Selector.endpoint("web", "green"));
        client.deregister(green);
        assertThat(listedIds("web")).containsExactly("blue");
    }

    @Test
    void aBadShareOrSelectorIsNamedAndChangesNothing() {
        String split = "/v1/services/web/split";
        for (String share : List.of("-1", "100.01", "0.001", "1e400", "1e-400")) {
            refuses("PUT", split, "{'where':{'v':'2'},'percent':" + share + "}", "must be from 0% to 100%");
        }
        refuses("PUT", split, "{'where':{'v':'2'},'percent':'5%'}", "\"percent\" must be a number");
        refuses("PUT", split, "{'where':{'v':'2'}}", "\"percent\" is missing");
        refuses("PUT", split, "{'percent':5}", "\"where\" must have a pair");
        assertThatThrownBy(() -> operator.split("web", "v", "2", Double.NaN)).hasMessageContaining("NaN");
        assertThat(operator.split("web", "v", "2", 0.1 + 0.2).withdrawal().outcome())
                .isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }
}
