package dev.muster.frontends.xds.internal;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Value;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Caller;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.TlsCaller;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.http.ServerTls;
import dev.muster.hub.server.internal.limits.Client;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Who is at the other end of a stream, by its connection and by the node in its first request. */
final class XdsClient {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    private static final int MAX_NAME_CHARS = 100;

    private final Access access;
    private final boolean isTrusted;
    private final InetAddress address;
    private final Caller caller;
    private @Nullable String authorization;
    private String name = "a client";
    private String namespace = ServiceKey.DEFAULT_NAMESPACE;
    private String zone = "";

    private XdsClient(
            Access access, boolean isTrusted, InetAddress address, Caller caller, @Nullable String authorization) {
        this.access = access;
        this.isTrusted = isTrusted;
        this.address = address;
        this.caller = caller;
        this.authorization = authorization;
    }

    static XdsClient of(Access access, ListenerConfig listener, ServerCall<?, ?> call, Metadata headers) {
        Caller caller = TlsCaller.of(call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION));
        InetSocketAddress remote =
                (InetSocketAddress) requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        return new XdsClient(
                access, ServerTls.isTrusted(caller, listener), remote.getAddress(), caller, headers.get(AUTHORIZATION));
    }

    /** gRPC's bootstrap cannot set a header, so a token may be in the node's metadata. */
    void introduce(Node node) {
        field(node, "token").ifPresent(token -> authorization = "Bearer " + token);
        field(node, "namespace").ifPresent(given -> namespace = Wire.checkNamespace(given));
        zone = node.getLocality().getZone();
        if (!node.getId().isEmpty()) {
            name = Text.escape(node.getId().substring(0, Math.min(node.getId().length(), MAX_NAME_CHARS)));
        }
    }

    private static Optional<String> field(Node node, String key) {
        return Optional.ofNullable(node.getMetadata().getFieldsMap().get(key))
                .map(Value::getStringValue)
                .filter(text -> !text.isEmpty());
    }

    /** Throws the refusal to answer, if it may read nothing. */
    void checkIsKnown() {
        if (!isTrusted) {
            throw new HubException(ErrorCode.UNAUTHORIZED, "the client's certificate is no longer trusted");
        }
        var unused = access.readableNamespaces(authorization, caller);
    }

    /** Throws the refusal to answer. */
    void checkMayRead(String wanted) {
        access.admit(Access.Need.READER, authorization, caller, wanted);
    }

    /** The service that a resource is named for: {@code NAME} or {@code NAMESPACE/NAME}. */
    Optional<ServiceKey> serviceOf(String resource) {
        int slash = resource.indexOf('/');
        try {
            return Optional.of(new ServiceKey(
                    slash < 0 ? namespace : Wire.checkNamespace(resource.substring(0, slash)),
                    Rules.checkService(resource.substring(slash + 1))));
        } catch (MalformedException noSuchResource) {
            return Optional.empty();
        }
    }

    /** Whom the limits count it against. */
    Client share() {
        return new Client(access.principal(authorization, caller), address);
    }

    String name() {
        return name + " at " + address.getHostAddress();
    }

    String namespace() {
        return namespace;
    }

    /** Empty if it gave none. */
    String zone() {
        return zone;
    }
}
