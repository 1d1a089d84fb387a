package dev.muster.tests.frontends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.time.Instant;
import java.util.Map;
import java.util.Scanner;
import java.util.TreeMap;

/** As {@code grpc_caller.py}, for a JVM that has grpc-xds. */
public final class JavaCaller {
    private JavaCaller() {}

    public static void main(String[] args) {
        MethodDescriptor.Marshaller<String> text = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(String value) {
                return new ByteArrayInputStream(value.getBytes(UTF_8));
            }

            @Override
            public String parse(InputStream bytes) {
                return new Scanner(bytes, UTF_8).next();
            }
        };
        MethodDescriptor<String, String> greet = MethodDescriptor.newBuilder(text, text)
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("test.Greeter/Greet")
                .build();
        ManagedChannel channel = ManagedChannelBuilder.forTarget("xds:///greeter:443")
                .usePlaintext()
                .disableRetry()
                .build();
        for (Instant end = Instant.now().plusSeconds(600); Instant.now().isBefore(end); ) {
            Map<String, Integer> answers = new TreeMap<>();
            for (int call = 0; call < 500; call++) {
                try {
                    answers.merge(
                            ClientCalls.blockingUnaryCall(
                                    channel, greet, CallOptions.DEFAULT.withDeadlineAfter(60, SECONDS), ""),
                            1,
                            Integer::sum);
                } catch (StatusRuntimeException failure) {
                    System.out.println("failed: " + failure.getStatus());
                }
            }
            System.out.println("answered: " + answers);
        }
    }
}
