package dev.muster.tests.backends;

import dev.muster.tests.servers.Libraries;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class OlderLettuceTest {
    /** Its defaults differ from those of the one that we bring. */
    @Test
    void aClusterIsFollowedOnTheLettuceOfSpringBoot4() throws Exception {
        Libraries.of(
                        "io.netty:netty-bom:4.2.7.Final",
                        "io.lettuce:lettuce-core:6.8.1.RELEASE",
                        "org.slf4j:slf4j-api:2.0.17",
                        "tools.jackson.core:jackson-core:3.0.0")
                .runTests(RedisReshardTest.class);
    }
}
