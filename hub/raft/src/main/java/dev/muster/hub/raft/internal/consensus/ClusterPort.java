package dev.muster.hub.raft.internal.consensus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.CertificateNames;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.folder.Peer;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.config.ListenerConfig;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.thirdparty.io.grpc.Grpc;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslProvider;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;

/** Adds the {@link MemberService} to Ratis's gRPC server, and keeps all but members out of both. */
final class ClusterPort {
    private static final String SERVICE = "muster.Member";
    private static final int IP_ADDRESS_NAME = 7;

    /** The id of the member that a call is meant for. Another hub may have taken its address. */
    static final Metadata.Key<String> ADDRESSEE = Metadata.Key.of("muster-member", Metadata.ASCII_STRING_MARSHALLER);

    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] bytes) {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public byte[] parse(InputStream in) {
            try {
                return in.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    /** It is held here because java.util.logging forgets the level of a logger that nobody refers to. */
    private static final Logger TCP_METRICS_LOG =
            Logger.getLogger("org.apache.ratis.thirdparty.io.grpc.netty.TcpMetrics");

    static {
        // Ratis's gRPC would tell standard error, outside the hub's log, whether it has found epoll.
        TCP_METRICS_LOG.setLevel(Level.WARNING);
        // Ratis would exit the JVM when it cannot bind. Telling it not to also has it claim every uncaught exception.
        Thread.UncaughtExceptionHandler own = Thread.getDefaultUncaughtExceptionHandler();
        ExitUtils.disableSystemExit();
        Thread.setDefaultUncaughtExceptionHandler(own);
    }

    private ClusterPort() {}

    static MethodDescriptor<byte[], byte[]> describe(MemberService.Method method) {
        return MethodDescriptor.newBuilder(BYTES, BYTES)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName(SERVICE + "/" + method.name())
                .build();
    }

    static GrpcTlsConfig tls(ListenerConfig listener) {
        return GrpcTlsConfig.newBuilder()
                .setKeyManager(listener.tls().keys())
                .setTrustManager(listener.tls().trust())
                .setMutualTls(true)
                .setSslProvider(SslProvider.JDK)
                .setProtocols("TLSv1.3")
                .build();
    }

    /** @param peers the members that the log names, which are let in beside those of the settings */
    static Parameters parameters(
            DiskOptions.Cluster cluster, String self, MemberService service, Supplier<List<Peer>> peers) {
        Parameters parameters = new Parameters();
        if (cluster.listener().isTls()) {
            GrpcConfigKeys.TLS.setConf(parameters, tls(cluster.listener()));
        }
        GrpcConfigKeys.Server.setServicesCustomizer(
                parameters,
                (server, types) -> server.addService(serve(service)).intercept(new Guard(cluster, self, peers)));
        return parameters;
    }

    private static ServerServiceDefinition serve(MemberService service) {
        ServerServiceDefinition.Builder methods = ServerServiceDefinition.builder(SERVICE);
        for (MemberService.Method method : MemberService.Method.values()) {
            methods.addMethod(describe(method), ServerCalls.asyncUnaryCall((request, reply) -> {
                var unused = CompletableFuture.completedFuture(request)
                        .thenCompose(bytes -> service.answer(method, bytes))
                        .whenComplete((answer, failure) -> reply(reply, answer, failure));
            }));
        }
        return methods.build();
    }

    private static void reply(StreamObserver<byte[]> reply, byte[] answer, @Nullable Throwable failure) {
        if (failure == null) {
            reply.onNext(answer);
            reply.onCompleted();
        } else {
            reply.onError(Status.ABORTED
                    .withDescription(Text.describe(Tasks.rootCause(failure)))
                    .asException());
        }
    }

    /** An authority also signs the certificates of workloads, so being trusted is not enough. */
    private record Guard(DiskOptions.Cluster cluster, String self, Supplier<List<Peer>> peers)
            implements ServerInterceptor {
        @Override
        public <Q, A> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
            if (cluster.listener().isTls() && !isMember(call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION))) {
                return refuse(call, "the caller's certificate names no host in this hub's list of members");
            }
            return self.equals(requireNonNullElse(headers.get(ADDRESSEE), self))
                    ? next.startCall(call, headers)
                    : refuse(call, "another hub has that member's address now");
        }

        private static <Q, A> ServerCall.Listener<Q> refuse(ServerCall<Q, A> call, String why) {
            call.close(Status.PERMISSION_DENIED.withDescription(why), new Metadata());
            return new ServerCall.Listener<>() {};
        }

        private boolean isMember(@Nullable SSLSession session) {
            List<Endpoint> members = new ArrayList<>(cluster.members().values());
            peers.get().forEach(peer -> members.add(Endpoint.parse(requireNonNull(peer.address()))));
            try {
                X509Certificate certificate =
                        (X509Certificate) requireNonNull(session).getPeerCertificates()[0];
                for (Endpoint member : members) {
                    if (names(certificate, member.host())) {
                        return true;
                    }
                }
                return false;
            } catch (SSLPeerUnverifiedException | CertificateParsingException unusable) {
                return false;
            }
        }

        private static boolean names(X509Certificate certificate, String host) throws CertificateParsingException {
            Optional<InetAddress> address = Hosts.literal(host);
            if (address.isEmpty()) {
                return CertificateNames.lists(certificate, host);
            }
            Collection<List<?>> names = certificate.getSubjectAlternativeNames();
            return names != null
                    && names.stream()
                            .anyMatch(name -> name.get(0).equals(IP_ADDRESS_NAME)
                                    && Hosts.literal(name.get(1).toString()).equals(address));
        }
    }
}
