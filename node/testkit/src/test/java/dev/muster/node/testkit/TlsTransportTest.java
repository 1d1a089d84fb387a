package dev.muster.node.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.node.Anchor;
import dev.muster.node.CallException;
import dev.muster.node.Codec;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.StreamSender;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.StreamOptions;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.spi.Transport;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class TlsTransportTest extends TransportContract {
    private static final Operation<String, String> ECHO = Operation.text("echo");
    private static SSLContext trusted;
    private static SSLContext stranger;

    @BeforeAll
    static void makeCertificates(@TempDir Path folder) throws Exception {
        trusted = selfSigned(folder.resolve("trusted.p12"));
        stranger = selfSigned(folder.resolve("stranger.p12"));
    }

    private static SSLContext selfSigned(Path file) throws Exception {
        List<String> keytool = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", file.toString()));
        keytool.addAll(
                List.of("-genkeypair -keyalg EC -storepass secret -dname CN=node -ext san=ip:127.0.0.1".split(" ")));
        assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
        KeyStore store = KeyStore.getInstance(file.toFile(), "secret".toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, "secret".toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static TcpTransport.Builder loopback() {
        return TcpTransport.builder().bind("127.0.0.1", 0);
    }

    @Override
    protected Transport create(Duration grace) {
        return loopback().mutualTls(trusted).teardownGrace(grace).build();
    }

    private static Node streaming(SSLContext context) {
        return Node.builder()
                .tcp("127.0.0.1", 0)
                .streams(StreamOptions.defaults().withoutMux())
                .streamTransport(loopback().mutualTls(context).buildForStreams())
                .start();
    }

    @Test
    void aStreamsOwnConnectionTakesOnlyATrustedProducer() {
        try (Node reader = streaming(trusted);
                Node friend = streaming(trusted);
                Node other = streaming(stranger);
                Anchor<String> anchor = reader.streams().sharedAnchor(Codec.text())) {
            Stream.of(friend, other).forEach(node -> node.peer(reader.peerInfo()));
            StreamSender<String> sender = friend.streams().attach(anchor.handle(), Codec.text());
            sender.send("secret");
            sender.finish();
            assertThat(anchor.iterator().next()).isEqualTo("secret");
            assertThatThrownBy(() -> other.streams().attach(anchor.handle(), Codec.text()))
                    .hasMessageContaining("cannot connect");
        }
    }

    @Test
    void aPeerThatIsUntrustedMisnamedOrInPlainTextIsNotCalled() {
        assertNotRun(loopback().tls(stranger), loopback().tls(trusted));
        assertNotRun(loopback().tls(trusted), loopback().tls(trusted).advertise("localhost"));
        assertNotRun(loopback(), loopback().tls(trusted));
        assertNotRun(loopback().tls(trusted), loopback());
    }

    private static void assertNotRun(TcpTransport.Builder callerSide, TcpTransport.Builder serverSide) {
        try (Node caller = Node.builder().transport(callerSide.build()).start();
                Node server = Node.builder().transport(serverSide.build()).start()) {
            server.handle(ECHO, Message::body);
            assertThat(catchThrowableOfType(
                                    CallException.class,
                                    () -> caller.peer(server.peerInfo()).call(ECHO, ""))
                            .outcome())
                    .isEqualTo(CallException.Outcome.NOT_RUN);
        }
    }
}
