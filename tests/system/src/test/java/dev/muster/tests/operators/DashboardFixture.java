package dev.muster.tests.operators;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** One browser for a class's tests. */
abstract class DashboardFixture extends OperatorFixture {
    static Browser browser;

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

    void visit(String state) {
        visit("http://127.0.0.1:" + control.number() + "/ui", state);
    }

    void visit(String url, String state) {
        browser.driver.get("about:blank");
        browser.complaints();
        browser.prefer("light");
        browser.resize(1400, 1000);
        browser.driver.get(url);
        browser.awaitText("#state", state);
    }

    void goTo(String place) {
        browser.run("location.hash = arguments[0]", place);
    }
}
