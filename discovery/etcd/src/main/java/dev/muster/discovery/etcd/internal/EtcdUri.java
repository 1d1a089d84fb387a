package dev.muster.discovery.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryUri;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** What every {@code etcd://} URI says, and a client for one of its members. */
public final class EtcdUri {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(4);

    private static final int DEFAULT_PORT = 2379;

    private final List<Endpoint> members;
    private final String path;
    private final UriOptions options;
    private final UriOptions.@Nullable Login login;
    private final @Nullable Tls tls;
    private final Duration timeout;

    /** {@code own} are the parameters that the caller reads from {@link #options()}. */
    public EtcdUri(RegistryUri uri, String... own) {
        members = uri.hosts(DEFAULT_PORT);
        if (!uri.scheme().equals("etcd") || members.isEmpty()) {
            throw new MalformedException("an etcd URI is etcd://HOST[:PORT][,...][/PREFIX]");
        }
        path = Text.percentDecode(uri.path());
        options = new UriOptions(
                uri,
                Stream.concat(Stream.of(own), Stream.of("password_file", "timeout"))
                        .toArray(String[]::new));
        login = options.login();
        if (login != null && (login.user().isEmpty() || login.password().get().isEmpty())) {
            throw new MalformedException("etcd wants both a user and a password");
        }
        tls = options.tls();
        timeout = options.duration("timeout", DEFAULT_TIMEOUT, Duration.ofMillis(100));
    }

    /** The prefix of keys, with a slash at each end. */
    public String prefix(String fallback) {
        return prefixOf(path.isEmpty() ? fallback : path);
    }

    public static String prefixOf(String path) {
        return path.replaceFirst("/*$", "/");
    }

    public UriOptions options() {
        return options;
    }

    public Duration timeout() {
        return timeout;
    }

    public List<Endpoint> members() {
        return members;
    }

    boolean hasLogin() {
        return login != null;
    }

    /** It neither retries nor waits for a connection, since {@link Etcd} decides what follows a failure. */
    Client connect(ServerAddress member) {
        ClientBuilder builder = Client.builder()
                .target("ip:///" + URLEncoder.encode(Hosts.address(member.host(), member.port()), UTF_8))
                .authority(authority(member.server()))
                .header("hasleader", "true")
                .waitForReady(false)
                .retryMaxAttempts(0)
                .connectTimeout(timeout)
                .keepaliveWithoutCalls(false)
                .maxInboundMessageSize(Backend.MAX_ANSWER_BYTES);
        if (login != null) {
            builder.user(ByteSequence.from(login.user(), UTF_8))
                    .password(ByteSequence.from(login.password().get(), UTF_8))
                    .authInterceptors(new CurrentPassword(login.password()));
        }
        return (tls == null ? builder : builder.sslContext(context(tls))).build();
    }

    /** gRPC checks the certificate against this, and against the whole of it if {@link URI} finds no host in it. */
    private static String authority(Endpoint server) {
        String name = Hosts.certificateName(server.host());
        String withPort = Hosts.address(name, server.port());
        return URI.create("//" + withPort).getHost() == null ? name : withPort;
    }

    private static SslContext context(Tls tls) {
        SslContextBuilder builder = GrpcSslContexts.configure(SslContextBuilder.forClient(), SslProvider.JDK);
        Optional.ofNullable(tls.keys()).ifPresent(builder::keyManager);
        Optional.ofNullable(tls.trust()).ifPresent(builder::trustManager);
        try {
            return builder.build();
        } catch (SSLException e) {
            throw new RegistryException("cannot set up TLS for etcd: " + Text.describe(e), e);
        }
    }
}
