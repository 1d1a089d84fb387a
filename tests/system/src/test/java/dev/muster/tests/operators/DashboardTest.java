package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Pick;
import dev.muster.hub.server.Hub;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;

@Tag("long")
class DashboardTest extends OperatorFixture {
    private static Browser browser;

    @BeforeAll
    static void openBrowser() {
        browser = new Browser();
    }

    @AfterAll
    static void closeBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    private void visit(String state) {
        browser.driver.get("about:blank");
        browser.complaints();
        browser.prefer("light");
        browser.driver.get("http://127.0.0.1:" + open.number() + "/ui");
        browser.awaitText("#state", state);
    }

    private static String background() {
        return (String) browser.run("return getComputedStyle(document.body).backgroundColor");
    }

    @Test
    void itFollowsAFleetThroughADeployAndAnOutageInEitherTheme() throws Exception {
        hub = Hub.builder(config).clock(nanos::get).serve();
        visit("ready");
        browser.awaitText("#range", "Nothing is registered");
        assertThat(browser.text("body")).doesNotContain("JavaScript");
        int host = 10;
        for (String service : List.of("billing", "checkout", "inventory", "search")) {
            for (String zone : List.of("a", "b", "c").subList(0, service.length() % 2 + 2)) {
                plain(
                        service,
                        endpoint("10.0.1." + host++, 8080) + ",'ttl_ms':3600000,'metadata':{'zone':'" + zone
                                + "','version':'2.4'}");
            }
        }
        plain("search", endpoint("10.0.3.5", 8080));
        pass(Duration.ofSeconds(11));
        browser.awaitText("#recent", "expired");
        String canary =
                endpoint("10.0.2.40", 8080) + ",'id':'canary','weight':10,'metadata':{'zone':'a','version':'2.5'}";
        Stream.of(canary, canary).forEach(fields -> plain("billing", fields));
        Pick pick = holdUpWithdrawal("billing", "checkout-7");

        browser.awaitText("#withdrawals", "billing", "10.0.2.17:8080", "checkout-7 at 127.0.0.1");
        browser.awaitText("#recent", "registered", "replaced", "withdrew");
        browser.awaitText("#range", "1–11 of 11");
        browser.awaitText("#endpoints", "canary", "version=2.5");
        browser.screenshot("light");
        String light = background();
        browser.prefer("dark");
        assertThat(background()).isNotEqualTo(light);
        browser.screenshot("dark");
        browser.type(Keys.TAB, Keys.ENTER);
        assertThat(background()).isEqualTo(light);
        browser.driver.manage().window().setSize(new Dimension(500, 1000));
        browser.screenshot("narrow");
        assertThat(browser.run("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true);
        browser.driver.manage().window().setSize(new Dimension(1400, 1000));
        assertThat(browser.complaints()).isEmpty();

        pick.close();
        await().until(() -> browser.text("#withdrawing").isEmpty());
        hub.close();
        browser.awaitText("#state", "unreachable");
        assertThat(browser.text("#endpoints")).contains("canary");
        browser.screenshot("unreachable");
        startEmpty();
        browser.awaitText("#range", "Nothing is registered");
        assertThat(browser.text("#problem")).isEmpty();
    }

    @Test
    void tenThousandEndpointsCanBeSearchedAndPagedByKeyboardAlone() throws Exception {
        start();
        IntStream.range(0, 10_000)
                .parallel()
                .forEach(i -> plain(
                        "service-%03d".formatted(i / 50),
                        endpoint("10.0." + i / 250 + "." + i % 250, 80) + ",'metadata':{'shard':'n" + i + "x'}"));
        visit("ready");
        browser.awaitText("#range", "1–25 of 10,000");
        assertThat((Long) browser.run("return document.querySelectorAll('*').length"))
                .isLessThan(1500);
        browser.screenshot("large");

        browser.type("/", "service-19");
        browser.awaitText("#range", "of 500");
        browser.type(Keys.TAB, Keys.ARROW_DOWN, Keys.ARROW_DOWN);
        browser.awaitText("#endpoints", "service-191");
        browser.type(Keys.TAB, Keys.TAB, Keys.ENTER);
        browser.awaitText("#range", "26–50 of 50");
        browser.type("/", " shard=n9555x");
        browser.awaitText("#range", "1–1 of 1");
        browser.driver.navigate().refresh();
        browser.awaitText("#endpoints", "10.0.38.55:80");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void whatRegistrantsAndCallersWriteStaysTextAndThePolicyBlocksTheRest() throws Exception {
        start();
        String markup = "<img src=x onerror=alert(1)><b>";
        plain(
                "s",
                endpoint("10.0.0.1", 80) + ",'id':'" + markup + "','metadata':{'" + markup
                        + "':'</td><script>alert(2)</script>'}");
        holdUpWithdrawal("t", markup);
        visit("ready");
        browser.awaitText("#endpoints", markup + "=</td><script>alert(2)</script>");
        browser.awaitText("#withdrawals", markup);
        assertThat(browser.run("return document.querySelectorAll('main img, main b, main script').length"))
                .isEqualTo(0L);
        assertThat(
                        browser.run(
                                "return performance.getEntriesByType('resource').every(it => it.name.startsWith(location.origin))"))
                .isEqualTo(true);
        assertThat(browser.complaints()).isEmpty();

        assertThat(browser.run(
                        "try { document.body.innerHTML = '<b>'; return 'allowed'; } catch (e) { return e.name; }"))
                .isEqualTo("TypeError");
        browser.run("fetch(arguments[0]).catch(() => {})", "http://127.0.0.1:" + control.number() + "/v1/health");
        await().until(() -> browser.complaints().toString().contains("connect-src"));
    }

    @Test
    void itShowsTheHubsOfAClusterAndOneThatIsLost() throws Exception {
        List<Hub> members = startCluster();
        visit("ready");
        browser.awaitText("#members", "a (this one)", "leader", "follower");

        members.getLast().close();

        browser.awaitText("#members tr:last-child", "c", "unreachable");
        browser.screenshot("cluster");
        assertThat(meter("muster_hub_members{role=\"unreachable\"}")).isOne();
        assertThat(meter("muster_hub_leader"))
                .isEqualTo(client().cluster().leader().equals(Optional.of("a")) ? 1 : 0);
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void aHubThatProtectsItsReadsAsksForTheToken() {
        set("protect_reads", true);
        hub = builder().token("the-right-token").serve();
        visit("locked");
        browser.type(Keys.TAB, Keys.TAB, "a-wrong-token", Keys.ENTER);
        browser.awaitText("#problem", "not this hub's");
        browser.type("the-right-token", Keys.ENTER);
        browser.awaitText("#range", "Nothing is registered");
        assertThat(browser.driver.getCurrentUrl()).doesNotContain("token");
    }
}
