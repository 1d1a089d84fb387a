package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import dev.muster.tests.support.Docs;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Type;

class DnsTest extends FrontendFixture {
    DnsTest() {
        super("dns");
    }

    private List<String> dig(String arguments) throws InterruptedException {
        return run(
                Programs.find("dig", "dig"),
                "-r",
                "@127.0.0.1",
                "-p",
                dns.number(),
                "+tries=1",
                "+time=20",
                List.of(arguments.split(" ", -1)));
    }

    private String head(String arguments) throws InterruptedException {
        return String.join("\n", dig(arguments));
    }

    @Test
    void itAnswersUnderItsOwnNamesAndConsuls() throws Exception {
        startEmpty();
        register("Web", "10.0.0.1:80", "tags", "blue", "weight", "7");
        register("Web", "10.0.0.1:81");
        register("Web", "[2001:db8::1]:82");
        register("Web", "10.0.0.9:83", "weight", "0");
        register("a.b", "db.example:5432");
        register("web.staging", "10.9.9.9:80");
        closing(HubClient.connect(uri() + "/staging")).register("web", Endpoint.parse("10.1.0.1:80"), HOUR);

        for (String name : List.of(
                "web.muster",
                "WEB.default.muster",
                "web.service.consul",
                "web.service.dc1.consul",
                "+tcp web.muster")) {
            assertThat(dig("+short " + name)).containsExactly("10.0.0.1");
            assertThat(dig("+short " + name + " AAAA")).containsExactly("2001:db8::1");
        }
        assertThat(dig("+short _web._tcp.muster SRV"))
                .containsExactlyInAnyOrder(
                        "1 7 80 0a000001.addr.muster.",
                        "1 100 81 0a000001.addr.muster.",
                        "1 100 82 20010db8000000000000000000000001.addr.muster.");
        for (String name : List.of("blue.web.service.consul", "_web._BLUE.service.consul", "_web._blue.consul")) {
            assertThat(dig("+short " + name + " SRV")).containsExactly("1 7 80 0a000001.addr.dc1.consul.");
        }
        assertThat(dig("+noall +additional _web._tcp.staging.muster SRV"))
                .singleElement()
                .asString()
                .matches("0a010001.addr.muster.\\s+0\\s+IN\\s+A\\s+10.1.0.1");
        assertThat(dig("+short 0a000001.addr.dc1.consul")).containsExactly("10.0.0.1");
        assertThat(dig("+short a.b.service.consul")).containsExactly("db.example.");
        assertThat(dig("+short a.b.muster SRV")).containsExactly("1 100 5432 db.example.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            other.muster                  | NXDOMAIN
            red.web.service.consul        | NXDOMAIN
            web.service.dc2.consul        | NXDOMAIN
            we\\000b\\.x.muster           | NXDOMAIN
            web.muster AAAA               | NOERROR
            web.muster TXT                | NOERROR
            service.dc1.consul            | NOERROR
            default.muster                | NOERROR
            example.invalid               | REFUSED
            -c CH -q web.muster           | REFUSED
            +opcode=update web.muster     | NOTIMP
            +edns=1 +noednsneg web.muster | BADVERS
            +header-only                  | FORMERR
            """)
    void whatHasNoRecordsSaysWhyAndNothingIsRecursed(String query, String status) throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80");
        assertThat(head(query))
                .contains("status: " + status, "ANSWER: 0")
                .doesNotContain(" ra;", " ra ")
                .satisfies(text -> assertThat(text.contains("\tSOA\t"))
                        .isEqualTo(status.equals("NXDOMAIN") || status.equals("NOERROR")));
    }

    @Test
    void anAnswerHasWhatFitsAndSaysWhenThatIsNotAll() throws Exception {
        startEmpty();
        IntStream.range(1, 201).forEach(i -> plain("web", "'host':'10.0.0." + i + "','port':80"));
        for (String type : List.of("A", "SRV")) {
            assertThat(size("+noedns +ignore web.muster " + type)).isBetween(470, 512);
            assertThat(size("+bufsize=4096 +ignore web.muster " + type)).isBetween(1190, 1232);
            assertThat(head("+ignore web.muster " + type)).contains(" tc ");
            assertThat(dig("+short web.muster " + type)).hasSize(200);
        }
    }

    private int size(String query) throws InterruptedException {
        return Integer.parseInt(head(query).replaceFirst("(?s).*MSG SIZE\\s+rcvd: (\\d+).*", "$1"));
    }

    @Test
    void noDatagramStopsItAndAnAnswerIsNeverAnswered() throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80");
        byte[] query = Message.newQuery(
                        org.xbill.DNS.Record.newRecord(Name.fromString("web.muster."), Type.SRV, DClass.IN))
                .toWire();
        Random random = new Random(1);
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            socket.connect(InetAddress.getLoopbackAddress(), dns.number());
            socket.setSoTimeout(30_000);
            for (int id = 0; id < 2000; id++) {
                byte[] damaged = Arrays.copyOf(query, random.nextInt(12, query.length + 20));
                random.ints(random.nextInt(4), 2, damaged.length).forEach(at -> damaged[at] = (byte) random.nextInt());
                ByteBuffer.wrap(damaged).putShort((short) id);
                socket.send(new DatagramPacket(damaged, damaged.length));
                if (damaged[2] >= 0) {
                    DatagramPacket packet = new DatagramPacket(new byte[2000], 2000);
                    socket.receive(packet);
                    Message answer = new Message(Arrays.copyOf(packet.getData(), packet.getLength()));
                    assertThat(answer.getHeader().getID()).isEqualTo(id);
                    assertThat(answer.getRcode()).isNotEqualTo(Rcode.SERVFAIL);
                }
            }
        }
    }

    @Test
    void aWithdrawalWaitsOutTheResolversAndNamesThem() throws Exception {
        set("dns_cache_ms", 5000);
        start();
        Lease leaving = register("web", "10.0.0.1:80");
        assertThat(dig("+short web.muster")).hasSize(1);
        assertThat(callers("web")).containsExactly("dns polling");
        Future<Withdrawal> withdrawal = withdraw(leaving);
        await().until(() -> listedIds("web").isEmpty());
        stays(() -> !withdrawal.isDone());
        pass(Duration.ofSeconds(6));
        assertThat(withdrawal.get().toString()).contains("unconfirmed", "a client at 127.0.0.1", "cannot acknowledge");
    }

    @Test
    void aHubThatMayHaveLostItsStateFails() throws Exception {
        set("warm_up_ms", 10_000);
        useMemoryStore();
        start();
        assertThat(head("web.muster")).contains("SERVFAIL");
        pass(Duration.ofSeconds(10));
        assertThat(head("web.muster")).contains("NXDOMAIN");
    }

    @Test
    void besideProtectedReadsItNeedsConsentForEachNamespace() throws Exception {
        set("protect_reads", true);
        assertThatThrownBy(() -> Hub.builder(config).token("secret").serve()).hasMessageContaining("dns_namespaces");
        hub = Hub.builder(config.with("dns_namespaces", List.of("public")))
                .token("secret")
                .serve();
        for (String namespace : List.of("public", "default")) {
            closing(HubClient.builder(uri() + "/" + namespace).token("secret").connect())
                    .register("web", Endpoint.parse("10.0.0.1:80"), HOUR);
        }
        assertThat(dig("+short web.public.muster")).hasSize(1);
        assertThat(dig("+short web.muster web.service.consul")).isEmpty();
    }

    @Test
    @Tag("long")
    void haproxyFollowsTheServiceByItsSrvRecords() throws Exception {
        startEmpty();
        Lease first = register("web", "127.0.0.1:" + server("first"));
        Port front = new Port(Ports.free());
        String config = Docs.blocks("docs/frontends.md", "haproxy")
                .getFirst()
                .replace("8600", "" + dns.number())
                .replace("8080", "" + front.number());
        closing(Child.start(
                command(
                        Programs.find("haproxy", "haproxy"),
                        "-db",
                        "-f",
                        closing(new Scratch()).write("haproxy.cfg", config + "\n")),
                Map.of()));
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(front.get("/").text()).isEqualTo("first"));

        register("web", "127.0.0.1:" + server("second"));
        await().until(() -> front.get("/").text().equals("second"));
        assertThat(withdraw(first).get().waitingFor()).containsExactly("a client at 127.0.0.1");
        await().during(Duration.ofSeconds(1)).until(() -> front.get("/").text().equals("second"));
    }

    private int server(String name) throws IOException {
        return closing(new TextServer(() -> 200, name)).port();
    }
}
