package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Child;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SecuredCommandsTest extends CliFixture {
    @Test
    @Tag("long")
    void everyCommandWorksOverTlsWithRulesFromAConfigAndNoSecretIsLogged() throws Exception {
        Certificates authority = closing(new Certificates());
        Certificates.Issued own = authority.issue("127.0.0.1");
        Certificates.Issued greeter = authority.issue("127.0.0.1", "spiffe://prod/greeter");
        Path token = file("read.token", "s3cret\n");
        Path config = file("hub.yaml", """
                access:
                  - {identity: "spiffe://prod/greeter", services: [greeter]}
                  - {token_file: %s, services: []}
                """.formatted(token));
        environment.putAll(Map.of("MUSTER_TLS_CA", own.ca().toString(), "MUSTER_NODE_TLS", "required"));
        Child hubProcess = serve(
                "--config",
                config,
                "--tls-cert",
                own.cert(),
                "--tls-key",
                own.key(),
                "--public-tls",
                "optional",
                "--control-tls",
                "required",
                "--protect-reads");
        assertThat(hubProcess.out()).anyMatch(line -> line.endsWith("https://127.0.0.1:" + control.number()));

        assertThat(fail(1, "services")).contains("--token-file");
        environment.putAll(Map.of(
                "MUSTER_TLS_CERT",
                greeter.cert().toString(),
                "MUSTER_TLS_KEY",
                greeter.key().toString()));
        muster("echo", "greeter").awaitLine("greeter");
        assertThat(run("call", "greeter", "echo", "hello", "--token-file", token))
                .containsExactly("hello");
        assertThat(fail(1, "register", "payments", "a:1")).contains("may not register in \"payments\"");

        assertThat(hubProcess.toString()).doesNotContain("s3cret");
    }
}
