package dev.muster.cli.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTemplateTest {
    private static final Endpoint PLAIN = Endpoint.parse("10.0.0.1:80");

    @TempDir
    Path folder;

    private ConfigTemplate read(String text, String... services) throws IOException {
        return ConfigTemplate.read(Files.writeString(folder.resolve("t"), text), List.of(services));
    }

    private static ServiceList list(String service, Endpoint... endpoints) {
        return new ServiceList(service, Update.of("g", 1, List.of(endpoints)), View.Status.CURRENT);
    }

    private String each(String text, Endpoint... endpoints) throws IOException {
        return read("{{#endpoints}}" + text + "{{/endpoints}}", "s").render(List.of(list("s", endpoints)));
    }

    @Test
    void onlyWhatCanBeCalledIsListedWithWeightsThatFit() throws IOException {
        assertThat(each(
                        "{{service}} {{address}} {{weight}} {{weight_256}} {{secure}} [{{metadata.zone}}{{^metadata.zone}}none{{/metadata.zone}}];",
                        PLAIN.withWeight(1).withMetadata("zone", "a"),
                        Endpoint.parse("[fd00::]:80").withWeight(65_535).withMetadata("secure", "true"),
                        Endpoint.parse("10.0.0.2:80").withWeight(0),
                        Endpoint.of("10.0.0.3", 0)))
                .isEqualTo("s 10.0.0.1:80 1 1 false [a];s [fd00::]:80 65535 256 true [none];");
    }

    @Test
    void severalServicesAreFoundInOrderAndByName() throws IOException {
        String text =
                "{{#services}}{{service}},{{/services}}{{#by_name}}{{#a.b}}{{#endpoints}}{{port}}{{/endpoints}}{{/a.b}}{{/by_name}}";
        assertThat(read(text, "z", "a.b").render(List.of(list("z"), list("a.b", PLAIN))))
                .isEqualTo("z,a.b,80");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a;\n} server {",
                "a b\t#c",
                "\"'`$(x)${y}\\",
                "../../etc",
                "//",
                "{{id}}",
                "<&>",
                "k:",
                "\u2028é😀%0A"
            })
    void noKindOfTagLetsARegistrantsTextLeaveItsWord(String text) throws IOException {
        Endpoint endpoint = PLAIN.withId(Text.escape(text)).withMetadata("k", text);
        String[] words = each(
                        "{{metadata.k}} {{{metadata.k}}} {{&metadata.k}} {{#metadata.k}}{{.}}{{/metadata.k}} {{{id}}}{{metadata}}",
                        endpoint)
                .split(" ", -1);
        assertThat(words)
                .hasSize(5)
                .allMatch(word ->
                        word.matches("[A-Za-z0-9._:/%-]+(?<!:)") && !word.contains("..") && !word.contains("//"));
        assertThat(Text.percentDecode(words[0])).isEqualTo(text);
    }

    @Test
    void idsThatDifferOnlyInWhatANameCannotHoldGetDifferentNames() throws IOException {
        assertThat(each(
                                "{{name}} ",
                                PLAIN,
                                PLAIN.withId("a b"),
                                PLAIN.withId("a;b"),
                                PLAIN.withId("a_b"),
                                PLAIN.withId("x".repeat(256)))
                        .split(" ", 0))
                .hasSize(5)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("[A-Za-z0-9._:-]{1,64}"))
                .contains("10.0.0.1:80");
    }

    @ParameterizedTest
    @CsvSource({
        "{{#endpoints}}{{adress}}{{/endpoints}}, adress",
        "{{#endpionts}}{{/endpionts}}, endpionts",
        "{{#endpoints}}, endpoints",
        "{{service.class}}, class",
        "{{>other}}, is wrong"
    })
    void aMistakeIsFoundBeforeAnyEndpointComes(String text, String named) {
        assertThatThrownBy(() -> read(text, "s"))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(named);
    }

    @Test
    void aTemplateSavedOnWindowsGivesTheSameFile() throws IOException {
        assertThat(read("\uFEFFa\r\n{{#endpoints}}\r\n{{port}}\r\n{{/endpoints}}\r\n", "s")
                        .render(List.of(list("s", PLAIN))))
                .isEqualTo("a\n80\n");
    }
}
