package dev.muster.examples;

import dev.muster.discovery.Registry;
import dev.muster.node.Operation;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.ShutdownReport;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.function.Function;

/**
 * A service streams tokens, and is replaced in mid-stream by a version whose tokens have one more field. The open stream
 * runs to its end, and callers of either version can read the new one.
 */
public final class TokenStream {
    public record Token(String text) {}

    public record ScoredToken(String text, double score) {}

    private static final Operation<String, Token> GENERATE = Operation.json("generate", String.class, Token.class);
    private static final Operation<String, ScoredToken> GENERATE_SCORED =
            Operation.json("generate", String.class, ScoredToken.class);
    private static final Duration PER_TOKEN = Duration.ofMillis(100);

    private TokenStream() {}

    private static <T> Node deploy(Registry registry, Operation<String, T> operation, Function<String, T> token) {
        Node node = Node.builder().tcp("127.0.0.1", 0).join(registry).start();
        node.handleStream(operation, (prompt, tokens) -> {
            for (String word : prompt.body().split(" ", -1)) {
                Thread.sleep(PER_TOKEN);
                tokens.send(token.apply(word));
            }
        });
        node.serve("model");
        return node;
    }

    public static void main(String[] args) throws Exception {

        try (Registry registry = Registry.open("memory:");
                Node oldVersion = deploy(registry, GENERATE, Token::new);
                Node caller =
                        Node.builder().tcp("127.0.0.1", 0).discover(registry).start()) {
            Target model = caller.service("model");
            try (StreamReader<Token> first = model.stream(GENERATE, "no request is lost on a deploy");
                    Node newVersion = deploy(registry, GENERATE_SCORED, word -> new ScoredToken(word, 0.9))) {
                FutureTask<ShutdownReport> leaving =
                        new FutureTask<>(() -> oldVersion.shutdown(ShutdownPolicy.standard()));
                Thread.startVirtualThread(leaving);
                print("first: ", first, Token::text);
                int cut = leaving.get().cutStreams();

                print(
                        "second:",
                        model.stream(GENERATE_SCORED, "streams outlive their server's goodbye"),
                        token -> token.text() + "(" + token.score() + ")");
                print("third: ", model.stream(GENERATE, "old readers still work"), Token::text);
                System.out.println("streams cut: " + cut);
            }
        }
    }

    private static <T> void print(String label, StreamReader<T> tokens, Function<T, String> text) {
        try (tokens) {
            System.out.print(label);
            tokens.forEach(token -> System.out.print(" " + text.apply(token)));
            System.out.println();
        }
    }
}
