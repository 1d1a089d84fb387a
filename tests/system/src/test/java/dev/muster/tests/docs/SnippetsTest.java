package dev.muster.tests.docs;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles every block of Java in the docs as the body of a {@link Snippet}, with only the imports that the block shows, and
 * runs those that need only loopback.
 */
@Tag("long")
class SnippetsTest {
    /** These are for the checks that go around a block. They bring no type into scope, so they hide no missing import. */
    private static final String IMPORTS_OF_CHECKS = """
            import static org.assertj.core.api.Assertions.assertThat;
            import static org.awaitility.Awaitility.await;
            """;

    /**
     * The blocks to run, each by a text that only it has, with the code that goes around it, in its scope. The others name a
     * real host, port, device or file, never return, or only set up a builder.
     */
    private static final Map<String, String> RUN = Map.ofEntries(
            entry("println(pick.endpoint())", "BLOCK assertThat(registry.services()).doesNotContain(\"greeter\");"),
            entry("call(greet,", "BLOCK assertThat(registry.services()).doesNotContain(\"lobby\");"),
            entry("// or hold.close()", "BLOCK"),
            entry(
                    ".readyWhen(database",
                    "BLOCK await().until(() -> registry.resolve(\"greeter\").endpoints().getFirst().weight() == 50);"),
            entry(
                    "nearby.pick()",
                    "listGreeters(); BLOCK assertThat(called).map(endpoint -> endpoint.id()).containsExactly(\"near\");"),
            entry("loaded.trigger()", "BLOCK assertThat(inTime).isTrue();"),
            entry("class Capacity", "BLOCK assertThat(putSlots(new Capacity(), 3)).contains(\"3\");"),
            entry(
                    "GrpcChannels.resolveWith",
                    "BLOCK assertThat(registry.resolve(\"greeter\").endpoints()).map(endpoint -> endpoint.port()).contains(server.getPort());"),
            entry("hub.findPeer(instanceId)", "BLOCK assertThat(registry.services()).doesNotContain(\"router\");"),
            entry("lobby.call(GREET", "BLOCK assertThat(greeting.text()).isEqualTo(\"Hello, world\");"),
            entry("NodeMetrics.of(", "BLOCK assertThat(meterRegistry.get(\"muster.node.peers\").gauges()).hasSize(1);"),
            entry(".take(load.weights())", "BLOCK assertThat(bytes).isEqualTo(this.bytes);"),
            entry(
                    "node.shutdown(ShutdownPolicy",
                    "BLOCK hook.run(); assertThat(node.shutdown(ShutdownPolicy.timeout(Duration.ZERO)).toString()).contains(\"abandoned 0\");"),
            entry("tokens.forEach(", "BLOCK"),
            entry("sharedAnchor(ROWS", "BLOCK assertThat(rows.iterator().next()).isEqualTo(table.getFirst());"));

    @TempDir
    Path folder;

    private record Block(String type, JavaBlock code) {
        List<String> marks() {
            return RUN.keySet().stream().filter(code.body()::contains).toList();
        }

        String source() {
            String body = code.body()
                    .replaceAll("(?m)^static ", "")
                    .replace("\"hub://localhost\"", "hubUri")
                    .replace(".tcp()", ".tcp(\"127.0.0.1\", 0)");
            String around = marks().isEmpty() ? "BLOCK;" : RUN.get(marks().getFirst());
            return """
                    %s
                    public class %s extends %s {
                        protected void run() throws Exception {
                    %s
                        }
                    }""".formatted(
                    IMPORTS_OF_CHECKS + code.imports(), type, Snippet.class.getName(), around.replace("BLOCK", body));
        }
    }

    @Test
    void everyBlockCompilesAndThoseThatCanRunDoWhatTheirPageSays() throws Exception {
        List<Block> blocks = blocks();
        assertThat(blocks).flatMap(Block::marks).containsExactlyInAnyOrderElementsOf(RUN.keySet());
        compile(blocks);

        // In a process of their own, since a snippet need not close what it opens.
        List<String> command = new ArrayList<>(Child.java(Snippet.class, folder));
        blocks.stream()
                .filter(block -> !block.marks().isEmpty())
                .map(Block::type)
                .forEach(command::add);
        try (Child child = Child.start(command, Map.of())) {
            assertThat(child.awaitExit()).as("%s", child).isZero();
            assertThat(child.out())
                    .containsExactly(
                            "127.0.0.1:12000", "Greeting[text=Hello, world]", "Token[text=a]", "Token[text=time]");
        }
    }

    @Test
    void everyImportNamesOneTypeThatItsBlockUses() throws IOException {
        for (Block block : blocks()) {
            for (String line : block.code().imports().strip().lines().toList()) {
                String type = line.substring(line.lastIndexOf('.') + 1, line.indexOf(';'));
                assertThat(block.code().body().split("\\W+")).as(block.type()).contains(type);
            }
        }
    }

    private static List<Block> blocks() throws IOException {
        List<Block> blocks = new ArrayList<>();
        for (Path page : Pages.all()) {
            String name = page.getFileName().toString().replaceAll("\\W", "_");
            for (JavaBlock code : JavaBlock.in(page.toString())) {
                blocks.add(new Block(name + "_block_" + blocks.size(), code));
            }
        }
        return blocks;
    }

    private void compile(List<Block> blocks) throws IOException {
        List<Path> sources = new ArrayList<>();
        for (Block block : blocks) {
            sources.add(Files.writeString(folder.resolve(block.type() + ".java"), block.source()));
        }
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StringWriter complaints = new StringWriter();
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, null)) {
            List<String> options = List.of("--release", "21", "-proc:none", "-d", folder.toString());
            boolean compiled = javac.getTask(
                            complaints, files, null, options, null, files.getJavaFileObjectsFromPaths(sources))
                    .call();
            assertThat(compiled).as("%s", complaints).isTrue();
        }
    }
}
