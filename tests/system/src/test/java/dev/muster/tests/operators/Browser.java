package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Programs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Headless Chromium, with no traffic of its own. */
final class Browser implements AutoCloseable {
    final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.find("chromium", "chromium"))
                .addArguments(
                        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync")
                .addArguments("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server");
        if (System.getProperty("user.name").equals("root")) {
            // Chromium does not start as root with its sandbox.
            options.addArguments("--no-sandbox");
        }
        options.setAcceptInsecureCerts(true);
        options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
        File program = new File(Programs.find("chromium", "chromedriver"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder().usingDriverExecutable(program).build(), options);
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** What a user sees of the first element that matches. */
    String text(String selector) {
        return (String) run(
                "const it = document.querySelector(arguments[0]); return it?.checkVisibility() ? it.innerText : ''",
                selector);
    }

    void awaitText(String selector, String... parts) {
        await().untilAsserted(() -> assertThat(text(selector)).contains(parts));
    }

    void type(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Waits until an element can be clicked as a user would, and does so. */
    void click(String selector) {
        await().ignoreExceptions()
                .untilAsserted(
                        () -> driver.findElement(By.cssSelector(selector)).click());
    }

    /** Types into the dialog's fields, given as alternating names and values. */
    void fill(String... namesAndValues) {
        for (int i = 0; i < namesAndValues.length; i += 2) {
            WebElement field = driver.findElement(By.cssSelector("dialog [name=" + namesAndValues[i] + "]"));
            field.clear();
            field.sendKeys(namesAndValues[i + 1]);
        }
    }

    /** A window cannot be as narrow as a phone, so this sets the size of the page. */
    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    void prefer(String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    /** What the console has been told since this was last asked, a blocked request or script included. */
    List<String> complaints() {
        return driver.manage().logs().get("browser").getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Into {@code target/screenshots}, for a person to look at. */
    void screenshot(String name) throws IOException {
        Files.write(
                Files.createDirectories(Path.of("target", "screenshots")).resolve(name + ".png"),
                driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
