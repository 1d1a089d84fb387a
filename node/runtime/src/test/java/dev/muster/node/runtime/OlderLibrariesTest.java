package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.node.Operation;
import dev.muster.tests.servers.Libraries;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The nested classes run only in the JVMs that these tests start. */
@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class OlderLibrariesTest {
    @Test
    void springBoot3sNettyAndJacksonAnnotationsAreNamed() throws Exception {
        Libraries.of(
                        "org.springframework.boot:spring-boot-dependencies:3.4.0",
                        "io.netty:netty-handler",
                        "org.slf4j:slf4j-api",
                        "tools.jackson.core:jackson-databind:3.3.0")
                .runTests(OldNetty.class, OldAnnotations.class);
    }

    @Test
    void anOlderSlf4jIsNamedAndSoAreAnnotationsThatFailOnlyInUse() throws Exception {
        Libraries.of(
                        "io.netty:netty-handler:4.2.0.Final",
                        "org.slf4j:slf4j-api:1.7.36",
                        "com.fasterxml.jackson.core:jackson-annotations:2.21",
                        "tools.jackson.core:jackson-databind:3.3.0")
                .runTests(OldSlf4j.class, OldAnnotations.class);
    }

    static class OldNetty {
        @Test
        void aNodeNamesTheLeastVersion() {
            assertThatThrownBy(Node::builder).hasMessageStartingWith("a node needs Netty 4.2 or newer");
        }
    }

    static class OldSlf4j {
        @Test
        void aNodeNamesTheLeastVersion() {
            assertThatThrownBy(Node::builder).hasMessageStartingWith("a node needs SLF4J 2.0 or newer");
        }
    }

    static class OldAnnotations {
        @Test
        void aTypedOperationNamesTheLibrary() {
            assertThatThrownBy(() -> Operation.json("echo", String.class, String.class))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("jackson-annotations");
        }
    }
}
