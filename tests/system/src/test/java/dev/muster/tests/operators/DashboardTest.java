package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.ReverseProxy;
import dev.muster.tests.support.SecretFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** What the dashboard shows, also when the hub or the data is awkward. */
@Tag("long")
class DashboardTest extends DashboardFixture {
    private static String background() {
        return (String) browser.run("return getComputedStyle(document.body).backgroundColor");
    }

    @Test
    void anEmptyHubGivesACommandThatWorksFromAnyOfThePagesAddresses() throws Exception {
        start();
        for (String path : List.of("/", "/ui/", "/ui")) {
            visit("http://127.0.0.1:" + open.number() + path + "#namespace=staging", "ready");
            browser.awaitText(
                    "#first-steps", "muster register greeter", "hub://127.0.0.1:" + open.number() + "/staging");
        }
        browser.screenshot("empty");
        assertThat(browser.text("body")).doesNotContain("JavaScript");

        try (Child curl =
                Child.start(List.of("sh", "-c", browser.text(".command:last-child code")), Map.of("no_proxy", "*"))) {
            assertThat(curl.awaitExit()).isZero();
        }

        browser.awaitText("#endpoints", "greeter", "127.0.0.1:12000");
        assertThat(browser.text("#first-steps")).isEmpty();
    }

    @Test
    void itFollowsAFleetThroughADeployAndAnOutageInEitherTheme() throws Exception {
        hub = Hub.builder(config).clock(nanos::get).serve();
        visit("ready");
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
        browser.awaitText("#history", "expired");
        String canary = endpoint("10.0.2.40", 8080)
                + ",'id':'canary','weight':10,'ttl_ms':3600000,'metadata':{'zone':'a','version':'2.5'}";
        Stream.of(canary, canary).forEach(fields -> plain("billing", fields));
        holdUpWithdrawal("billing", "checkout-7");
        pass(Duration.ofSeconds(20));

        browser.awaitText("#withdrawals", "billing", "10.0.2.17:8080", "checkout-7 at 127.0.0.1");
        assertThat(browser.text("[data-label='Time left']")).matches("\\d+ s");
        browser.awaitText("#history", "registered", "replaced", "withdrew");
        browser.awaitText("#range", "1–11 of 11");
        browser.awaitText("#endpoints", "canary", "version=2.5");
        browser.screenshot("light");
        String light = background();
        browser.prefer("dark");
        assertThat(background()).isNotEqualTo(light);
        browser.screenshot("dark");
        browser.type(Keys.TAB, Keys.ENTER);
        assertThat(background()).isEqualTo(light);
        assertThat(browser.complaints()).isEmpty();

        hub.close();
        browser.awaitText("#state", "unreachable");
        assertThat(browser.text("#endpoints")).contains("canary");
        browser.screenshot("unreachable");
        startEmpty();
        browser.awaitText("#range", "Nothing is registered");
        assertThat(browser.text("#problem")).isEmpty();
    }

    @Test
    void aWithdrawalThatTimedOutSaysSoAndOnWhomItWaited() throws Exception {
        startEmpty();
        Lease lease = client().register("web", Endpoint.parse("10.0.0.1:80"), Duration.ofHours(1));
        closing(closing(View.follow(
                        closing(HubClient.builder(uri()).name("slow").connect()), "web"))
                .awaitLoaded(PATIENCE)
                .pick());

        client().withdraw(lease, Duration.ofMillis(300));

        visit("ready");
        browser.awaitText("#history li", "timed out", "\"slow at 127.0.0.1\"");
    }

    @Test
    void aHubThatHangsAndAProxysErrorAreNotShownAsReady() throws Exception {
        start();
        plain("web", endpoint("10.0.0.1", 80));
        FaultProxy network = closing(new FaultProxy(control.number()));
        ReverseProxy haproxy =
                closing(ReverseProxy.start(ReverseProxy.Kind.HAPROXY_HTTP, "retries 0", List.of(network.port())));
        visit("http://127.0.0.1:" + haproxy.port(0) + "/ui", "ready");
        browser.awaitText("#endpoints", "10.0.0.1:80");

        browser.run("""
                window.warnings = [];
                const problem = document.querySelector('#problem');
                new MutationObserver(() => warnings.push(problem.textContent)).observe(problem, {childList: true, characterData: true, subtree: true});""");
        network.blackHole(true);
        browser.awaitText("#problem", "s old");
        assertThat((String) browser.run("return warnings[0]"))
                .matches("The hub is not answering. What you see is \\d+ s old.");
        browser.screenshot("hung");

        network.blackHole(false);
        hub.close();
        network.close();
        browser.awaitText("#state", "not ready");
        browser.awaitText("#problem", "HTTP 503", "s old");
        assertThat(browser.text("#endpoints")).contains("10.0.0.1:80");
    }

    @Test
    void tenThousandEndpointsCanBeSearchedAndPagedByKeyboardAloneAndTheAddressIsTheState() throws Exception {
        start();
        IntStream.range(0, 10_000)
                .parallel()
                .forEach(i -> plain(
                        "service-%03d".formatted(i / 50),
                        endpoint("10.0." + i / 250 + "." + i % 250, 80) + ",'metadata':{'shard':'n" + i + "'}"));
        visit("ready");
        browser.awaitText("#range", "1–25 of 10,000");
        assertThat((Long) browser.run("return document.querySelectorAll('*').length"))
                .isLessThan(4000);
        browser.screenshot("large");

        browser.type("/", "service-19");
        browser.awaitText("#range", "of 500");
        browser.type(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
        browser.awaitText("#title", "service-191");
        browser.awaitText("#range", "1–25 of 50");
        browser.run("document.querySelector('#next').focus()");
        browser.type(Keys.ENTER);
        browser.awaitText("#range", "26–50 of 50");
        browser.driver.navigate().refresh();
        browser.awaitText("#range", "26–50 of 50");

        goTo("search=shard%3Dn955");
        browser.awaitText("#range", "1–1 of 1");
        browser.awaitText("#endpoints", "10.0.3.205:80");
        browser.driver.navigate().back();
        browser.awaitText("#range", "26–50 of 50");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void anUpdateDisturbsNeitherSelectedTextNorFocusNorTheServiceList() {
        start();
        IntStream.range(100, 200).forEach(i -> plain("s" + i, endpoint("10.0.0." + i, 80)));
        visit("ready");
        browser.awaitText("#range", "of 100");
        String top = "return document.querySelector('#services [data-key=s160]').getBoundingClientRect().top";
        browser.run("""
                document.querySelector('#services [data-key=s160] a').focus();
                getSelection().selectAllChildren(document.querySelector('#endpoints tr:nth-child(3) .address'));""");
        Number before = (Number) browser.run(top);

        plain("s100", endpoint("10.0.0.1", 80));
        plain("a-first", endpoint("10.0.0.2", 80));
        browser.awaitText("#range", "of 102");

        assertThat(browser.run("return getSelection().toString()")).isEqualTo("10.0.0.102:80");
        assertThat(browser.run("return document.activeElement.textContent")).isEqualTo("s1601");
        assertThat(((Number) browser.run(top)).doubleValue()).isCloseTo(before.doubleValue(), Assertions.within(1.0));
    }

    @Test
    void onAPhoneLongNamesAndValuesAreReadableAndNothingIsOffScreen() throws Exception {
        start();
        String family = "👨‍👩‍👧‍👦";
        String stem = "payments-settlement-reconciliation-worker-eu-west-";
        String value = "x".repeat(54) + family.repeat(3) + "y".repeat(3000) + "end";
        plain(
                stem + "1",
                endpoint("10.0.0.1", 80) + ",'id':'" + UUID.randomUUID() + "','metadata':{'zone':'a','note':'" + value
                        + "'}");
        plain(stem + "2", endpoint("2001:db8:1234:5678:9abc:def0:1234:5678", 65535));
        visit("ready");
        browser.resize(390, 844);
        browser.awaitText("#services", stem + "1", stem + "2");

        assertThat(browser.text("#endpoints .pair summary")).isEqualTo("note=" + "x".repeat(54) + family + "…");
        browser.screenshot("phone");
        browser.click("#endpoints .pair summary");
        browser.awaitText("#endpoints", value);
        assertThat(
                        browser.run(
                                "return [...document.querySelectorAll('main *')].filter(it => it.getBoundingClientRect().right > innerWidth).length"))
                .isEqualTo(0L);
        assertThat((Long) browser.run(
                        "return document.querySelector('#endpoints [data-label=Endpoint] div').clientWidth"))
                .isGreaterThan(200);
        goTo("service=" + stem + "1");
        browser.awaitText("#shares", "100%");
        browser.screenshot("phone-service");
    }

    @Test
    void whatRegistrantsCallersAndOperatorsWriteStaysTextAndThePolicyBlocksTheRest() throws Exception {
        start();
        String markup = "<img src=x onerror=alert(1)><b>";
        plain(
                "s",
                endpoint("10.0.0.1", 80) + ",'id':'" + markup + "','metadata':{'k':'</td><script>alert(2)</script>'}");
        holdUpWithdrawal("t", markup);
        client().operator().by(markup).because(markup).cordon(Selector.where(markup, markup));
        visit("ready");

        browser.awaitText("#endpoints", markup, "k=</td><script>alert(2)</script>");
        Stream.of("#withdrawals", "#rules", "#history").forEach(part -> browser.awaitText(part, markup));
        browser.click("#endpoints [data-action=cordon]");
        browser.awaitText("#question", markup);
        assertThat(browser.run("return document.querySelectorAll(':is(main, dialog) :is(img, b, script)').length"))
                .isEqualTo(0L);
        assertThat(
                        browser.run(
                                "return performance.getEntriesByType('resource').every(it => it.name.startsWith(location.origin))"))
                .isEqualTo(true);
        assertThat(browser.complaints()).isEmpty();

        assertThat(browser.run(
                        "try { document.body.innerHTML = '<b>'; return 'allowed'; } catch (e) { return e.name; }"))
                .isEqualTo("TypeError");
        browser.run("fetch(arguments[0]).catch(() => {})", "http://127.0.0.1:" + open.number() + "/v1/health");
        await().until(() -> browser.complaints().toString().contains("connect-src"));
    }

    private static void logIn(String token) {
        browser.run("document.querySelector('#token').value = arguments[0]", token);
        browser.click("#login button");
    }

    @Test
    void aTokenThatIsEmptyOversizedWrongForgottenOrRevokedIsEachHandled(@TempDir Path folder) throws Exception {
        SecretFile file = SecretFile.of(folder, "token", "the-right-token");
        set("protect_reads", true, "token_file", file.toString());
        start();
        closing(HubClient.builder(uri()).token("the-right-token").connect())
                .register("secret", Endpoint.parse("10.0.0.1:80"), Duration.ofHours(1));
        visit("locked");

        logIn(" ");
        browser.awaitText("#token-problem", "Type or paste");
        logIn("x".repeat(20_000));
        browser.awaitText("#token-problem", "1,024");
        logIn("a-wrong-token");
        browser.awaitText("#problem", "not this hub's");
        logIn("the-right-token");
        browser.awaitText("#endpoints", "secret");
        assertThat(browser.driver.getCurrentUrl()).doesNotContain("token");

        browser.click("#forget-token");
        browser.awaitText("#state", "locked");
        assertThat(browser.run("return document.body.textContent + JSON.stringify(sessionStorage)"))
                .asString()
                .doesNotContain("secret", "right-token");
        logIn("the-right-token");
        browser.awaitText("#endpoints", "secret");
        file.replace("another-token");
        browser.awaitText("#state", "locked");
        assertThat(browser.run("return document.body.textContent")).asString().doesNotContain("secret");
    }

    @Test
    void aTokenForOneNamespaceStartsThere() {
        set("protect_reads", true);
        hub = builder()
                .allowToken("staging-token", List.of("*"), List.of("staging"))
                .serve();
        closing(HubClient.builder(uri() + "/staging").token("staging-token").connect())
                .register("web", Endpoint.parse("10.0.0.1:80"), Duration.ofHours(1));
        visit("locked");

        logIn("staging-token");

        browser.awaitText("#endpoints", "10.0.0.1:80");
        assertThat(browser.driver.getCurrentUrl()).endsWith("#namespace=staging");
    }
}
