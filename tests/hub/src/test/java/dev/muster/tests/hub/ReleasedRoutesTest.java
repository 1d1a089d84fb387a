package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Plays the conversation in the fixture, which every release must still be able to have. */
class ReleasedRoutesTest extends HubFixture {
    private static final Pattern REQUEST = Pattern.compile("(\\S+) (\\S+)(?: ([a-z-]+):(\\S+))?(?: (.+))?");

    private final Map<String, JsonNode> chosen = new HashMap<>();
    private final Map<String, Events> streams = new HashMap<>();
    private Answer answer;

    @Test
    void aClientOfTheFirstReleaseIsStillUnderstoodAndAnswered() throws Exception {
        // The conversation shows the setting that its hub had.
        set("keep_alive_ms", 10_000);
        startEmpty();
        for (String line : Files.readAllLines(Path.of("src/test/resources/http-api-v1.txt"))) {
            if (!line.isBlank() && !line.startsWith("#")) {
                try {
                    play(line.substring(0, line.indexOf(' ')), line.substring(line.indexOf(' ') + 1));
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError(line, e);
                }
            }
        }
    }

    private void play(String verb, String rest) throws IOException {
        switch (verb) {
            case ">" -> {
                Matcher request = request(rest);
                answer = control.send(
                        request.group(1),
                        request.group(2),
                        request.group(5),
                        "content-type",
                        "application/json",
                        request.group(3),
                        request.group(4));
            }
            case "<" ->
                expect(Integer.parseInt(rest.substring(0, 3)), rest.substring(3).strip());
            case "open" -> {
                Matcher watch = request(rest);
                String[] headers =
                        watch.group(3) == null ? new String[0] : new String[] {watch.group(3) + ": " + watch.group(4)};
                streams.put(watch.group(1), closing(control.events(watch.group(2), headers)));
            }
            case "event" -> {
                String[] parts = rest.split(" ", 3);
                match(Answer.parse(parts[2]), streams.get(parts[0]).next(parts[1]));
            }
            default -> throw new IllegalArgumentException(verb);
        }
    }

    private Matcher request(String text) {
        Matcher request = REQUEST.matcher(Pattern.compile("\\$[a-z]+")
                .matcher(text)
                .replaceAll(name -> chosen.get(name.group()).asString()));
        assertThat(request.matches()).isTrue();
        return request;
    }

    private void expect(int status, String body) {
        answer.is(status);
        if (body.startsWith("{") || body.startsWith("[")) {
            match(Answer.parse(body), answer.json());
        } else if (!body.isEmpty()) {
            assertThat(answer.text()).isEqualTo(body);
        }
    }

    private void match(JsonNode expected, JsonNode actual) {
        if (expected.isObject()) {
            assertThat(actual.isObject()).isTrue();
            expected.properties().forEach(field -> match(field.getValue(), actual.required(field.getKey())));
        } else if (expected.isArray()) {
            assertThat(actual.isArray()).isTrue();
            assertThat(actual).hasSameSizeAs(expected);
            IntStream.range(0, expected.size()).forEach(i -> match(expected.get(i), actual.get(i)));
        } else if (!expected.isString() || !expected.asString().startsWith("$")) {
            assertThat(actual).isEqualTo(expected);
        } else if (!expected.asString().equals("$")) {
            assertThat(actual).isEqualTo(chosen.computeIfAbsent(expected.asString(), name -> actual));
        }
    }
}
