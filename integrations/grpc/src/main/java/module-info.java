/** Muster for grpc-java: the {@code muster:///service} target, and a Hold for a server. */
module dev.muster.integrations.grpc {
    requires transitive dev.muster.discovery;
    requires transitive io.grpc;
    requires org.slf4j;

    exports dev.muster.integrations.grpc;

    provides io.grpc.NameResolverProvider with
            dev.muster.integrations.grpc.internal.ResolverProvider;
    provides io.grpc.LoadBalancerProvider with
            dev.muster.integrations.grpc.internal.BalancerProvider;
}
