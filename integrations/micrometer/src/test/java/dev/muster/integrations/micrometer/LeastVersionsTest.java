package dev.muster.integrations.micrometer;

import dev.muster.tests.servers.Libraries;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class LeastVersionsTest {
    @Test
    void metersAndSpansWorkOnTheLeastMicrometerAndANodeOnItsLeastLibraries() throws Exception {
        Libraries.of(
                        "io.netty:netty-bom:4.2.0.Final",
                        "io.netty:netty-handler",
                        "io.netty:netty-transport-classes-epoll",
                        "org.slf4j:slf4j-api:2.0.0",
                        "tools.jackson.core:jackson-databind:3.0.0",
                        "io.micrometer:micrometer-core:1.10.0",
                        "io.micrometer:micrometer-tracing-bridge-otel:1.0.0")
                .runTests(MetricsTest.class, TracingTest.class);
    }
}
