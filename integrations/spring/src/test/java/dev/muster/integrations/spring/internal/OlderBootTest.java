package dev.muster.integrations.spring.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Libraries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.util.ClassUtils;

@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class OlderBootTest {
    @ParameterizedTest
    @CsvSource({"3.4.0, 2024.0.0", "3.5.16, 2025.0.0"})
    void theStarterWorksOnBoot3(String boot, String cloud) throws Exception {
        Libraries.of(
                        "org.springframework.boot:spring-boot-dependencies:" + boot,
                        "org.springframework.cloud:spring-cloud-dependencies:" + cloud,
                        "org.springframework.boot:spring-boot-starter-web",
                        "org.springframework.boot:spring-boot-starter-webflux",
                        "org.springframework.boot:spring-boot-starter-actuator",
                        "org.springframework.cloud:spring-cloud-starter-loadbalancer",
                        "tools.jackson.core:jackson-core:3.3.0")
                .runTests(
                        SwitchesTest.class,
                        HostNamesTest.class,
                        FailoverTest.class,
                        ServiceRegistryTest.class,
                        OnBoot3.class);
    }

    /** Runs only in the JVM that the test above starts. */
    static class OnBoot3 {
        /** The JVM drops an annotation whose class is missing, and says nothing. */
        @Test
        void everySpringClassThatTheStarterNamesExists() throws Exception {
            Set<String> missing = new TreeSet<>();
            Path classes = Path.of(Switches.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            try (Stream<Path> files = Files.walk(classes)) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    springClassesIn(file)
                            .filter(name -> !ClassUtils.isPresent(name, null))
                            .forEach(missing::add);
                }
            }
            // Each of these is behind a condition on its package. This application has no gateway.
            assertThat(missing)
                    .isNotEmpty()
                    .allMatch(name -> name.startsWith("org.springframework.boot.health.")
                            || name.startsWith("org.springframework.cloud.gateway."));
        }

        private static Stream<String> springClassesIn(Path file) throws IOException {
            return Pattern.compile(
                            file.endsWith("spring.factories")
                                    ? "org\\.springframework[\\w.]+"
                                    : "org/springframework/[\\w/$]+")
                    .matcher(Files.readString(file, ISO_8859_1))
                    .results()
                    .map(MatchResult::group)
                    .map(name -> name.replace('/', '.'));
        }
    }
}
