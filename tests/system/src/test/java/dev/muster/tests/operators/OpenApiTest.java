package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.muster.node.runtime.Node;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Owner;
import io.swagger.v3.parser.OpenAPIV3Parser;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The description is checked against the routes that the hub counts, and against what each of them really answers. */
class OpenApiTest extends OperatorFixture {
    private static final String SESSION = "x-muster-session";
    private final Set<String> exercised = new TreeSet<>();
    private JsonNode api;

    @BeforeEach
    void read() {
        set("node_port", 0);
        startEmpty();
        api = open.get("/v1/openapi.json").is(200).json();
    }

    private Set<String> described(Predicate<JsonNode> which) {
        Set<String> all = new TreeSet<>();
        api.get("paths")
                .properties()
                .forEach(path -> path.getValue().properties().stream()
                        .filter(method -> !method.getKey().equals("parameters") && which.test(method.getValue()))
                        .forEach(method -> all.add(method.getKey().toUpperCase(Locale.ROOT) + " " + path.getKey())));
        return all;
    }

    @Test
    void itIsValidAndHasExactlyTheHubsRoutesEachOnItsListener() {
        assertThat(new OpenAPIV3Parser().readContents(api.toString()).getMessages())
                .isEmpty();
        Set<String> served = Pattern.compile("muster_hub_requests_total\\{method=\"(\\w+)\",route=\"([^\"]+)\"")
                .matcher(open.get("/metrics").text())
                .results()
                .map(found -> found.group(1) + " " + found.group(2))
                .collect(Collectors.toSet());
        assertThat(described(any -> true)).isEqualTo(served).hasSizeGreaterThan(25);

        Set<String> notPublic = served.stream()
                .filter(route -> open.send(
                                route.split(" ", 2)[0], route.split(" ", 2)[1].replaceAll("\\{\\w+}", "%21"), null)
                        .text()
                        .contains("wrong port: send " + route))
                .collect(Collectors.toSet());
        assertThat(described(operation -> operation.at("/tags/0").asString().equals("control")))
                .isEqualTo(notPublic);
    }

    /** The description lets answers gain fields. Here a field that it lacks is a fault. */
    private void conforms(JsonNode schema, String json) {
        ObjectNode root = (ObjectNode) schema.deepCopy();
        root.set("components", api.get("components").deepCopy());
        root.at("/components/schemas")
                .valueStream()
                .filter(each -> each.has("properties"))
                .forEach(each -> ((ObjectNode) each).put("additionalProperties", false));
        assertThat(SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                        .getSchema(root)
                        .validate(Answer.parse(json)))
                .as(json)
                .isEmpty();
    }

    private JsonNode operation(String route) {
        String[] parts = route.split(" ", 2);
        return api.get("paths").required(parts[1]).required(parts[0].toLowerCase(Locale.ROOT));
    }

    private static String path(String route, String values) {
        Iterator<String> next = List.of(values.split(" ", -1)).iterator();
        String path =
                Pattern.compile("\\{\\w+}").matcher(route.split(" ", 2)[1]).replaceAll(parameter -> next.next());
        return path + (next.hasNext() ? next.next() : "");
    }

    private Answer ask(String route, String values, String body, String... headers) {
        JsonNode operation = operation(route);
        if (body != null) {
            conforms(
                    operation.at("/requestBody/content/application~1json").required("schema"), body.replace('\'', '"'));
        }
        Answer answer = control.send(
                route.split(" ", 2)[0],
                path(route, values),
                body,
                Stream.concat(Stream.of("content-type", "application/json"), Stream.of(headers))
                        .toArray(String[]::new));
        JsonNode response = answer.status() < 400
                ? operation.get("responses").required("" + answer.status())
                : api.at("/components/responses/Error");
        if (answer.status() != 204 && answer.status() != 302) {
            String type =
                    answer.headers().firstValue("content-type").orElseThrow().split(";", 2)[0];
            JsonNode schema = response.get("content").required(type).get("schema");
            conforms(schema, type.equals("application/json") ? answer.text() : "\"\"");
        }
        if (answer.status() < 400) {
            exercised.add(route);
        }
        return answer;
    }

    private Events watch(String route, String values, String... headerLines) throws IOException {
        Events stream = closing(open.events(path(route, values), headerLines));
        assertThat(stream.head()).contains("200", "text/event-stream");
        assertThat(operation(route).at("/responses/200/content").has("text/event-stream"))
                .isTrue();
        exercised.add(route);
        return stream;
    }

    private void operate() {
        String service = "/v1/services/{service}";
        String author = ",'by':'me','reason':'why'}";
        Owner cordoned = plain("s", endpoint("10.0.0.2", 80) + ",'metadata':{'zone':'b'}");
        ask(
                "POST " + service + "/static-endpoints",
                "s",
                "{" + endpoint("127.0.0.1", 1) + ",'id':'db','check':{'target':'tcp','failures':1}" + author);
        ask(
                "POST /v1/cordons",
                "?timeout_ms=1",
                "{'service':'s','where':{'zone':'b'},'for_ms':60000,'force':true" + author);
        ask("PUT " + service + "/split", "s", "{'where':{'k':'v'},'percent':2.5" + author);
        ask("POST /v1/withdrawals", "?timeout_ms=1", "{'endpoints':[{'service':'s','id':'a'}]}");
        ask("POST /v1/instances/{instance_id}/heartbeat", cordoned.id(), null, Owner.HEADER, cordoned.credential());
        ask(
                "POST /v1/heartbeats",
                "",
                "{'heartbeats':[{'instance_id':'" + cordoned.id() + "','credential':'" + cordoned.credential()
                        + "'}]}");
        ask("GET /v1/endpoints", "?unlisted=1", null);
        ask("GET " + service + "/status", "s", null);
        ask("GET " + service + "/callers", "leaving", null);
        Stream.of("rules", "history", "namespaces").forEach(name -> ask("GET /v1/" + name, "", null));
        ask("DELETE /v1/cordons", "?service=s&where=zone%3Db", null);
        ask("DELETE " + service + "/split", "s", null);
        ask("DELETE " + service + "/static-endpoints", "s ?id=db&timeout_ms=1", null);
    }

    @Test
    void everyRouteAnswersAsDescribed() throws Exception {
        holdUpWithdrawal("leaving", "a caller");
        Node node = closing(Node.builder().tcp("127.0.0.1", 0).join(client()).start());
        String secret = UUID.randomUUID().toString();
        ask(
                "POST /v1/services/{service}/endpoints",
                "s",
                "{" + endpoint("10.0.0.1", 80)
                        + ",'id':'a','weight':1,'metadata':{'k':'v'},'ttl_ms':60000,'if_absent':true,'attempt':1,'attempt_key':'"
                        + secret + "'}");
        Owner peer = newOwner();
        String[] credential = {
            Owner.HEADER,
            ask(
                            "POST /v1/instances",
                            "",
                            "{'peer':" + peer.peerJson()
                                    + ",'extensions':{'services':['s']},'listings':{'s':{'weight':2}}}")
                    .field("credential")
        };
        String membership = "/v1/services/{service}/instances/{instance_id}";
        ask("PUT " + membership, "t " + peer.id(), "{'metadata':{'k':'v'}}", credential);
        ask("POST /v1/instances/{instance_id}/heartbeat", peer.id(), null, credential);
        ask(
                "POST /v1/instances/{instance_id}/probe",
                node.peerInfo().instanceId().toString(),
                null);
        ask("GET /v1/peers/instance/{instance_id}", peer.id(), null);
        ask("GET /v1/peers/worker/{worker_id}", peer.instanceId().workerId().toString(), null);
        ask("GET /v1/endpoints", "?search=s&service=s&offset=0&limit=5", null);
        Stream.of("dashboard.js", "dashboard.css", "icon.svg")
                .forEach(file -> ask("GET /ui/{file}", file, null).is(200));
        Stream.of("", "/endpoints").forEach(view -> ask("GET /v1/services/{service}" + view, "s", null));
        Stream.of("health", "ready", "hub", "status", "services", "instances", "prometheus/targets", "openapi.json")
                .forEach(name -> ask("GET /v1/" + name, "", null));
        Stream.of("/metrics", "/", "/ui", "/ui/").forEach(name -> ask("GET " + name, "", null));
        watch("GET /v1/services/{service}/watch", "s");
        watch("GET /v1/services/{service}/endpoints/watch", "s");
        Events session = watch("GET /v1/watch", "?caller=me", SESSION + ": " + secret);
        await().until(() -> ask(
                                "POST /v1/watch",
                                "",
                                "{'seq':1,'follow':['s'],'unfollow':[],'released':[1],'untracked':[],'in_use':[2],'since':{'s':0},'leaving':false}",
                                SESSION,
                                secret)
                        .status()
                == 204);
        session.close();
        await().until(() ->
                ask("DELETE /v1/services/{service}/callers", "s ?name=me", null).status() == 204);
        ask("DELETE /v1/watch", "", null, SESSION, secret);
        ask("POST " + membership + "/withdraw", "t " + peer.id() + " ?timeout_ms=1", null, credential);
        ask(
                "POST /v1/services/{service}/withdrawals",
                "s ?timeout_ms=1&remaining_ms=1",
                "{'id':'z','host':'10.0.0.9','port':80}");
        ask("DELETE " + membership, "s " + peer.id(), null, credential);
        ask("DELETE /v1/instances/{instance_id}", peer.id(), null).is(401);
        ask("DELETE /v1/instances/{instance_id}", peer.id(), null, credential);
        ask("DELETE /v1/instances/{instance_id}", peer.id(), null, credential).hasReason("expired");

        operate();
        ask("GET /v1/cluster", "", null).is(404);

        hub.close();
        startCluster();
        String address =
                ask("GET /v1/cluster", "", null).json().at("/members/1/address").asString();
        ask("POST /v1/cluster/members", "", "{'name':'b','address':'" + address + "'}");
        await().until(() -> ask("DELETE /v1/cluster/members/{name}", "c", null).status() == 200);
        ask("GET /v1/cluster/backup", "", null);

        assertThat(exercised).isEqualTo(described(any -> true));
    }
}
