package dev.muster.discovery.etcd.internal;

import io.etcd.jetcd.api.AuthenticateRequest;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.MethodDescriptor;
import java.util.function.Supplier;

/** Puts the password as its file has it now into each login. jetcd would use the one that it was built with for ever. */
record CurrentPassword(Supplier<String> password) implements ClientInterceptor {
    @Override
    public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            @SuppressWarnings("unchecked")
            public void sendMessage(Q message) {
                super.sendMessage(
                        message instanceof AuthenticateRequest login
                                ? (Q) login.toBuilder()
                                        .setPassword(password.get())
                                        .build()
                                : message);
            }
        };
    }
}
