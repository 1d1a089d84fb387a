package dev.muster.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The service's one method, in place of what protoc would generate. */
final class Greeter {
    static final String NAME = "example.Greeter";
    static final MethodDescriptor<String, String> GREET = MethodDescriptor.newBuilder(new Utf8(), new Utf8())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(NAME + "/Greet")
            .build();

    private Greeter() {}

    private static final class Utf8 implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
