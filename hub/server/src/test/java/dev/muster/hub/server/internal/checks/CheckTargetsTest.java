package dev.muster.hub.server.internal.checks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.protocol.Check;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These addresses are only data: nothing here dials. */
class CheckTargetsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "169.254.169.254",
                "169.254.0.1",
                "fe80::1",
                "febf::1",
                "::ffff:169.254.169.254",
                "::169.254.169.254",
                "64:ff9b::a9fe:a9fe",
                "fd00:ec2::254",
                "100.100.100.200",
                "224.0.0.1",
                "ff02::1",
                "0.0.0.0",
                "::"
            })
    void aLinkLocalOrMetadataAddressIsRefusedInAnyForm(String host) {
        assertThat(CheckTargets.mayDial(Hosts.literal(host).orElseThrow())).isFalse();
        assertThatThrownBy(() -> CheckTargets.validate(Check.tcp(), Endpoint.of(host, 80)))
                .hasMessageContaining("the hub does not check");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1",
                "::1",
                "10.0.0.1",
                "169.253.255.255",
                "169.255.0.0",
                "fd00::1",
                "2001:db8::a9fe:a9fe",
                "64:ff9b::a00:1"
            })
    void anyOtherMayBeChecked(String host) {
        assertThat(CheckTargets.mayDial(Hosts.literal(host).orElseThrow())).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://other.example/",
                "http://db.example.other.example/",
                "http://db.example@other.example/",
                "http://other.example#@db.example/",
                "http://other.example/@db.example",
                "http://169.254.169.254/",
                "ftp://db.example/"
            })
    void aUrlOfAnotherHostIsRefused(String url) {
        assertThatThrownBy(() -> CheckTargets.validate(Check.of(url), Endpoint.parse("db.example:5432")))
                .isInstanceOf(MalformedException.class);
    }

    @Test
    void anotherPortOrSpellingOfItsOwnHostIsDialledAtTheEndpointsHost() {
        Check check = Check.of("HTTPS://DB.Example.:9000/health");
        Endpoint endpoint = Endpoint.parse("db.example:5432");

        CheckTargets.validate(check, endpoint);

        assertThat(CheckTargets.url(check, endpoint).orElseThrow().server().address())
                .isEqualTo("db.example:9000");
    }
}
