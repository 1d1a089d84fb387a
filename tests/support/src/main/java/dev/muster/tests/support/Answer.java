package dev.muster.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An HTTP answer, read with a parser other than the hub's own. */
public record Answer(int status, java.net.http.HttpHeaders headers, String text) {
    public static JsonNode parse(String json) {
        return JsonMapper.shared().readTree(json);
    }

    public JsonNode json() {
        assertThat(headers.firstValue("content-type")).hasValue("application/json");
        return parse(text);
    }

    public String field(String name) {
        return json().required(name).asString();
    }

    public Answer is(int expected) {
        assertThat(status).as(text).isEqualTo(expected);
        return this;
    }

    /** 200 with exactly this JSON, in which single quotes stand for double. */
    public Answer isJson(String expected) {
        assertThat(is(200).json()).isEqualTo(parse(expected.replace('\'', '"')));
        return this;
    }

    public Answer isError(int expected, String code) {
        assertThat(is(expected).field("code")).as(text).isEqualTo(code);
        assertThat(field("message")).isNotBlank();
        return this;
    }

    public Answer says(String words) {
        assertThat(field("message")).contains(words);
        return this;
    }

    public Answer hasReason(String reason) {
        assertThat(field("reason")).isEqualTo(reason);
        return this;
    }

    /** The status and any error code, for comparing with a table. */
    public String outcome() {
        return status < 400 ? String.valueOf(status) : status + " " + field("code");
    }
}
