package dev.muster.tests.packages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.docs.JavaBlock;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.support.Docs;
import dev.muster.tests.support.HubFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The release, as someone with no checkout uses it. */
@Tag("long")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class PackagesTest extends HubFixture {
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static Release release;

    @TempDir
    Path folder;

    @BeforeAll
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    static void build(@TempDir Path scratch) throws Exception {
        release = new Release(scratch);
    }

    /** The README's blocks of Java that hold this text, as one program against this test's hub. */
    private String readme(String holding, String first) throws IOException {
        List<JavaBlock> shown = JavaBlock.in("README.md").stream()
                .filter(block -> block.body().contains(holding))
                .toList();
        String imports = shown.stream().map(JavaBlock::imports).collect(Collectors.joining());
        String blocks =
                shown.stream().map(block -> "{\n" + block.body() + "}\n").collect(Collectors.joining());
        return """
                %s
                public class Main {
                    public record Visitor(String name) {}
                    public record Greeting(String text) {}
                    public static void main(String[] args) throws Exception { %s %s }
                }""".formatted(imports, first, blocks.replace("hub://localhost", uri()));
    }

    @Test
    void theArchiveServesRunsTheDemoAndCompletes() throws Exception {
        Path home = Files.createDirectory(folder.resolve("a folder with spaces"));
        Release.run("tar", "-xzf", release.archive, "-C", home, "--strip-components=1");
        Path muster = Files.createSymbolicLink(folder.resolve("muster"), home.resolve("bin/muster"));
        if (Runtime.version().feature() >= 25) {
            Release.run(muster, "prepare");
            String help = "MUSTER_JAVA_OPTS=$1 \"$0\" register --help";
            assertThat(Release.run("bash", "-c", help, muster, "-verbose:class"))
                    .anyMatch(line -> line.endsWith(".RegisterCommand source: shared objects file"));
            assertThat(Release.run("bash", "-c", help, muster, "-Xshare:off").getFirst())
                    .startsWith("Usage:");
        }
        Child serve = closing(Child.start(
                List.of(
                        muster.toString(),
                        "serve",
                        "--public-port",
                        "" + open.number(),
                        "--control-port",
                        "" + control.number(),
                        "--xds-port=0",
                        "--dns-port=0",
                        "--consul-port=0",
                        "--eureka-port=0"),
                Map.of("JAVA_HOME", System.getProperty("java.home"))));
        serve.awaitLine("curl");
        assertThat(home.resolve("lib"))
                .as("what every command opens")
                .isDirectoryNotContaining("glob:**/{muster-frontends,dnsjava,api}-*");
        Stream.of("/ui", "/ui/dashboard.js", "/metrics", "/v1/openapi.json")
                .forEach(path -> open.get(path).is(200));
        assertThat(serve.signal("TERM").awaitExit()).isZero();

        Stream.of("systemd/muster.service", "systemd/hub.yaml", "kubernetes/hubs.yaml", "kubernetes/greeter.yaml")
                .map(file -> "deploy/" + file)
                .forEach(file -> assertThat(home.resolve(file)).hasSameBinaryContentAs(Docs.ROOT.resolve(file)));

        assertThat(Release.run(muster, "demo"))
                .anyMatch(line -> line.contains("killed the leader"))
                .anyMatch(line -> line.endsWith("failed 0, run twice 0"));
        String complete =
                "source \"$0\"; COMP_WORDS=(muster serve --stan); COMP_CWORD=2; COMP_LINE=${COMP_WORDS[*]}; _complete_muster; echo ${COMPREPLY[*]}";
        assertThat(Release.run("bash", "-c", complete, home.resolve("completion/muster.bash")))
                .containsExactly("--standby");
    }

    @Test
    void everyLibraryInTheBomHasItsSourcesAndTheJavadocOfItsApi() throws IOException {
        List<String> libraries = Pattern.compile("<artifactId>(muster-\\w+-\\w+)<")
                .matcher(Files.readString(Docs.ROOT.resolve("bom/pom.xml")))
                .results()
                .map(found -> found.group(1))
                .toList();
        assertThat(libraries).hasSizeGreaterThan(15).allSatisfy(library -> {
            try (Stream<Path> files = Files.walk(release.repository.resolve("dev/muster/" + library))) {
                List<Path> jars = files.filter(file -> file.toString().endsWith(".jar"))
                        .sorted()
                        .toList();
                assertThat(jars).hasSize(3).anyMatch(jar -> jar.toString().endsWith("-sources.jar"));
                try (ZipFile javadoc = new ZipFile(jars.getFirst().toFile())) {
                    assertThat(javadoc.stream().map(ZipEntry::getName))
                            .anyMatch(name -> name.endsWith("package-summary.html"))
                            .noneMatch(name -> name.contains("/internal/"));
                }
            }
        });
    }

    @Test
    void aFreshProjectRunsTheReadmesSnippets() throws Exception {
        set("node_port", 0);
        startEmpty();
        String source = readme("", "");
        String classPath =
                release.build(folder, "", source, "dev.muster:muster-hub-client", "dev.muster:muster-node-runtime");
        assertThat(Release.run(JAVA, "-cp", classPath, "Main"))
                .containsExactly("127.0.0.1:12000", "Greeting[text=Hello, world]");
    }

    @Test
    void aFreshProjectReachesEtcdWithNoPinsOfItsOwn() throws Exception {
        EtcdCluster etcd = closing(EtcdCluster.start(1));
        String source = readme("Hold.of", "").replace(uri(), "etcd://" + etcd.hosts() + "/fresh");
        assertThat(Release.run(
                        JAVA, "-cp", release.build(folder, "", source, "dev.muster:muster-discovery-etcd"), "Main"))
                .containsExactly("127.0.0.1:12000");
    }

    @ParameterizedTest
    @CsvSource({"4.1.141.Final,1.82.1", "4.2.21.Final,1.85.1"})
    void theHubClientFitsBesideAnApplicationsOwnNettyJacksonAndGrpc(String netty, String grpc) throws Exception {
        startEmpty();
        String own = """
                var address = new java.net.InetSocketAddress(java.net.InetAddress.getLoopbackAddress(), 0);
                io.grpc.netty.NettyServerBuilder.forAddress(address).build().start().shutdown();
                var versions = io.netty.util.Version.identify().values().stream().map(it -> it.artifactVersion()).distinct().toList();
                System.out.println(new com.fasterxml.jackson.databind.ObjectMapper().writeValueAsString(versions));
                """;
        String classPath = release.build(
                folder,
                Libraries.dependency("io.netty:netty-bom:" + netty, "<type>pom</type><scope>import</scope>"),
                readme("Hold.of", own),
                "dev.muster:muster-hub-client",
                "io.grpc:grpc-netty:" + grpc,
                "io.netty:netty-transport",
                "com.fasterxml.jackson.core:jackson-databind:2.21.4");
        assertThat(Release.run(JAVA, "-cp", classPath, "Main"))
                .containsExactly("[\"" + netty + "\"]", "127.0.0.1:12000");
    }
}
