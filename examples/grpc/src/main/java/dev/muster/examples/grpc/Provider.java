package dev.muster.examples.grpc;

import dev.muster.integrations.grpc.GrpcHold;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Serves "greeter" on a free loopback port until SIGTERM or Ctrl-C. Takes the name that it signs its answers with. */
public final class Provider {
    private Provider() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        String name =
                args.length > 0 ? args[0] : "pid " + ProcessHandle.current().pid();
        ServerServiceDefinition greeter = ServerServiceDefinition.builder(Greeter.NAME)
                .addMethod(Greeter.GREET, ServerCalls.asyncUnaryCall((visitor, answer) -> {
                    answer.onNext("Hello, " + visitor + ", from " + name);
                    answer.onCompleted();
                }))
                .build();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(greeter)
                .build()
                .start();

        try (GrpcHold listed =
                GrpcHold.builder("greeter", server).closeOnSigterm().start()) {
            System.out.println("serving " + listed.hold().endpoint());
            server.awaitTermination();
        } finally {
            server.shutdownNow();
        }
    }
}
