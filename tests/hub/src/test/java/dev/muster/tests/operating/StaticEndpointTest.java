package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.ServiceStatus;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.hub.testkit.Gate;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StaticEndpointTest extends OperatingFixture {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final AtomicInteger status = new AtomicInteger(200);
    private final List<String> asked = new CopyOnWriteArrayList<>();

    private Endpoint serve(HttpServer server) {
        server.createContext("/", this::answer);
        server.start();
        closing((AutoCloseable) () -> server.stop(0));
        return Endpoint.of("127.0.0.1", server.getAddress().getPort()).withId("db");
    }

    private void answer(HttpExchange exchange) throws IOException {
        int now = status.get();
        asked.add(exchange.getRequestURI().toString());
        exchange.getResponseHeaders().add("Location", "/elsewhere");
        exchange.sendResponseHeaders(now, -1);
        exchange.close();
    }

    private Optional<String> whyUnlisted() {
        return await().until(() -> operator.endpoints("db").endpoints().getFirst(), entry -> !entry.isUnchecked())
                .unlisted();
    }

    /** Has the hub try exactly this many times more. It is far short of the next try when it has. */
    private void tries(int times, int answer) {
        status.set(answer);
        for (int i = 0; i < times; i++) {
            int before = asked.size();
            await().pollInterval(Duration.ofMillis(150)).until(() -> {
                boolean tried = asked.size() > before;
                pass(tried ? Duration.ZERO : Duration.ofSeconds(3));
                return tried;
            });
        }
    }

    @Test
    void itOutlastsEveryTtlAndIsRemovedAsByAWithdrawal() throws Exception {
        start();
        operator.add("db", endpoint("primary", "role", "primary").withWeight(7));
        pass(Duration.ofDays(3));
        View view = follow("db", "reports");
        stays(() -> view.endpoints()
                .equals(List.of(endpoint("primary", "role", "primary").withWeight(7))));
        Pick call = view.pick();

        Future<Unlisting> removed = async(() -> operator.remove("db", "primary"));
        awaitWaitingFor("reports");
        call.close();

        assertThat(removed.get().withdrawal().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(view.endpoints()).isEmpty();
        await().until(() -> kinds("db").equals(List.of("added", "removed", "confirmed")));
    }

    @Test
    @Tag("one-store")
    void aRemovalAfterWhichTheHubCannotWaitIsNotAnsweredAsIfNothingWasDone() throws Exception {
        start();
        operator.add("db", endpoint("primary"));
        Gate gate = store.gateNext(FaultStore.Call.REPLACE_RULE);
        Future<Answer> removal =
                async(() -> control.send("DELETE", "/v1/services/db/static-endpoints?id=primary", null));
        gate.awaitReached();

        store.setContinuity(Continuity.DEGRADED);
        gate.open();

        assertThat(removal.get().is(200).field("reason")).contains("could not wait for the callers");
        assertThat(store.rules()).isEmpty();
    }

    @Test
    void itAndAProvidersEndpointDoNotTakeEachOthersIds() {
        start();
        operator.add("db", endpoint("static"));
        register("db", "owned");

        assertThatThrownBy(() -> register("db", "static")).hasMessageContaining("a static endpoint");
        assertThatThrownBy(() -> operator.add("db", endpoint("owned")))
                .hasMessageContaining("a provider has registered");
        assertThatThrownBy(() -> operator.remove("db", "owned")).hasMessageContaining("stop it, or cordon it");
        assertThatThrownBy(() -> operator.remove("db", "absent")).hasMessageContaining("no static endpoint");
        assertThat(listedIds("db")).containsExactly("owned", "static");
    }

    @Test
    void aCheckUnlistsAndListsByItsThresholdsAndNeverEvicts() throws Exception {
        start();
        Endpoint endpoint = serve(HttpServer.create(ANY_PORT, 0));
        operator.add("db", endpoint, Check.of("http://" + endpoint.address() + "/health?key=secret"));
        assertThat(whyUnlisted()).isEmpty();

        tries(2, 503);
        tries(1, 200);
        tries(2, 503);
        stays(() -> whyUnlisted().isEmpty());
        tries(1, 503);
        await().until(() -> whyUnlisted().equals(Optional.of("its check fails: it answers 503")));
        assertThat(listedIds("db")).isEmpty();

        tries(1, 200);
        stays(() -> whyUnlisted().isPresent());
        tries(1, 200);
        await().until(() -> kinds("db").equals(List.of("added", "check_passed", "check_failed", "check_passed")));
        assertThat(listedIds("db")).containsExactly("db");
        assertThat(asked).containsOnly("/health?key=secret");
        assertThat(operator.history(ALL).toJson()).contains("/health").doesNotContain("secret");
    }

    @Test
    void aNewOneIsNotListedBeforeItPassesAndAChangeOfWeightDoesNotInterruptIt() throws Exception {
        start();
        operator.add("db", Endpoint.of("127.0.0.1", Ports.free()).withId("db"), Check.tcp());
        assertThat(whyUnlisted()).hasValue("its check fails: connection refused");

        Endpoint endpoint = serve(HttpServer.create(ANY_PORT, 0));
        Events watch = closing(open.events("/v1/services/db/endpoints/watch"));
        assertThat(watch.next("snapshot").get("endpoints")).isEmpty();
        operator.add("db", endpoint, Check.tcp());
        assertThat(watch.next("change").at("/put/0/weight").asInt()).isEqualTo(100);
        operator.add("db", endpoint.withWeight(5), Check.tcp());
        assertThat(watch.next("change").at("/put/0/weight").asInt()).isEqualTo(5);
    }

    @Test
    void namesThatHangFailOnlyTheirOwnChecks() throws Exception {
        startEmpty();
        int port = serve(HttpServer.create(ANY_PORT, 0)).port();
        Check check = Check.tcp().withInterval(Duration.ofMillis(100)).withTimeout(Duration.ofSeconds(1));
        CompletableFuture<Boolean> dnsAnswers = new CompletableFuture<>();
        closing(() -> dnsAnswers.complete(true));
        for (int i = 0; i < 8; i++) {
            String name = Names.create("hung", "127.0.0.1");
            Names.delay(name, dnsAnswers);
            operator.add("hung", Endpoint.of(name, port), check);
        }
        await().untilAsserted(() -> assertThat(operator.endpoints("hung").endpoints())
                .allMatch(entry -> entry.unlisted().orElse("").contains("no answer within 1s")));

        operator.add("named", Endpoint.of(Names.create("db", "127.0.0.1"), port), check);
        operator.add("literal", Endpoint.of("127.0.0.1", port), check);
        await().until(() -> !listedIds("literal").isEmpty());
        await().during(Duration.ofSeconds(2))
                .until(() -> !operator.endpoints("named").toJson().contains("no answer"));

        dnsAnswers.complete(true);
        await().until(() -> listedIds("named").size() == 1 && listedIds("hung").size() == 8);
    }

    @Test
    void itFollowsNoRedirect() throws Exception {
        start();
        status.set(302);
        Endpoint endpoint = serve(HttpServer.create(ANY_PORT, 0));

        operator.add("db", endpoint, Check.of("http://" + endpoint.address() + "/health"));

        assertThat(whyUnlisted()).hasValue("its check fails: it answers 302, and the hub follows no redirect");
        assertThat(asked).containsExactly("/health");
    }

    private Endpoint serveTls(Certificates.Issued issued) throws IOException {
        HttpsServer server = HttpsServer.create(ANY_PORT, 0);
        server.setHttpsConfigurator(new HttpsConfigurator(
                Tls.fromFiles(null, issued.cert(), issued.key()).context()));
        return serve(server);
    }

    @Test
    void overHttpsItTrustsTheHubsAuthoritiesOrWhenToldAnyone() throws Exception {
        Certificates authority = closing(new Certificates());
        set("check_ca_file", authority.ca().toString());
        start();
        Endpoint stranger = serveTls(closing(new Certificates()).issue("127.0.0.1"));
        Endpoint trusted = serveTls(authority.issue("127.0.0.1"));

        operator.add("db", stranger, Check.of("https://" + stranger.address()));
        assertThat(whyUnlisted()).get().asString().contains("not trusted", "check_ca_file");
        operator.add("db", stranger, Check.of("https://" + stranger.address()).withInsecure(true));
        assertThat(whyUnlisted()).isEmpty();
        operator.add("db", trusted, Check.of("https://" + trusted.address()));
        assertThat(whyUnlisted()).isEmpty();
    }

    @Test
    void aBadCheckIsNamedAndAddsNothing() {
        start();
        BiConsumer<String, String> refusesCheck = (check, named) -> refuses(
                "POST",
                "/v1/services/db/static-endpoints",
                "{'host':'127.0.0.1','port':1,'check':" + check + "}",
                named);

        refusesCheck.accept("'http://127.0.0.2/'", "only to its endpoint's own host");
        refusesCheck.accept("'http://user:word@127.0.0.1/'", "no user or password");
        refusesCheck.accept("'ping'", "must be tcp, or a URL");
        refusesCheck.accept("{'target':'tcp','interval_ms':1}", "interval");
        refusesCheck.accept("{'target':'tcp','failures':0}", "failures");
        refusesCheck.accept("{'target':'tcp','interval':5}", "\"interval\" is unknown");
        refusesCheck.accept("{'target':'tcp','insecure':true}", "https");
    }

    @Test
    @Tag("long")
    @Tag("one-store")
    void tenThousandThatHangDelayNoOtherCheck() throws Exception {
        startEmpty();
        ServerSocket mute = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        Endpoint hung = Endpoint.of("127.0.0.1", mute.getLocalPort());
        Check hanging = Check.of("http://" + hung.address()).withTimeout(Duration.ofSeconds(5));
        Endpoint healthy = serve(HttpServer.create(ANY_PORT, 0));
        operator.add("db", healthy, Check.of("http://" + healthy.address()).withInterval(Duration.ofMillis(100)));
        IntStream.range(0, 10_000).parallel().forEach(i -> operator.add("hung", hung.withId("h" + i), hanging));

        status.set(500);
        await().until(() -> listedIds("db").isEmpty());
        operator.add("later", healthy, Check.tcp());
        await().until(() -> !listedIds("later").isEmpty());
        register("web", "a");

        assertThat(operator.endpoints("hung").endpoints())
                .as("the others did not wait for these")
                .anyMatch(ServiceStatus.Entry::isUnchecked);
        await().until(() -> operator.endpoints("hung").toJson().contains("no answer within 5s"));
    }
}
