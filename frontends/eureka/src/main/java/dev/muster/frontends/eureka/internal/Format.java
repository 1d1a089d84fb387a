package dev.muster.frontends.eureka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.http.Call;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The two formats of an answer. Each writes its documents in parts, so that a long one need not be in the heap whole. */
enum Format {
    JSON("application/json"),
    XML("application/xml");

    final String contentType;

    Format(String contentType) {
        this.contentType = contentType;
    }

    /** One application's instances, each with its action. They are made afresh for each reading. */
    record Application(String name, Supplier<Stream<Listed>> instances) {}

    record Listed(Instance instance, String action) {}

    static Format of(Call call) {
        return call.header("accept")
                        .filter(accept -> accept.toLowerCase(Locale.ROOT).contains("json"))
                        .isPresent()
                ? JSON
                : XML;
    }

    /** In XML a key is an element's name, and one that cannot be would spoil the document. */
    Map<String, String> writable(Map<String, String> metadata) {
        Map<String, String> kept = new TreeMap<>(metadata);
        kept.keySet().removeIf(key -> key.startsWith("@") || (this == XML && !Xml.isName(key)));
        return kept;
    }

    byte[] instance(Instance instance) {
        Object tree = instance.tree(this, "ADDED");
        return this == XML ? Xml.write("instance", tree) : Json.bytes(Map.of("instance", tree));
    }

    Iterable<byte[]> application(Application application) {
        return () -> (this == XML ? partsOf(application) : between("{\"application\":", partsOf(application), "}"))
                .iterator();
    }

    Iterable<byte[]> applications(long version, String hash, List<Application> applications) {
        String opening = this == XML
                ? "<applications><versions__delta>" + version + "</versions__delta><apps__hashcode>" + hash
                        + "</apps__hashcode>"
                : "{\"applications\":{\"versions__delta\":\"" + version + "\",\"apps__hashcode\":\"" + hash
                        + "\",\"application\":[";
        return () -> between(
                        opening,
                        joined(applications.stream().map(this::partsOf)),
                        this == XML ? "</applications>" : "]}}")
                .iterator();
    }

    /** A service's name needs no escaping in either format. */
    private Stream<byte[]> partsOf(Application application) {
        Stream<Stream<byte[]>> instances = application
                .instances
                .get()
                .map(listed -> listed.instance.tree(this, listed.action))
                .map(tree -> Stream.of(this == XML ? Xml.write("instance", tree) : Json.bytes(tree)));
        return this == XML
                ? between("<application><name>" + application.name + "</name>", joined(instances), "</application>")
                : between("{\"name\":\"" + application.name + "\",\"instance\":[", joined(instances), "]}");
    }

    private Stream<byte[]> joined(Stream<Stream<byte[]>> items) {
        return this == XML
                ? items.flatMap(item -> item)
                : items.flatMap(item -> Stream.concat(bytes(","), item)).skip(1);
    }

    private static Stream<byte[]> between(String before, Stream<byte[]> parts, String after) {
        return Stream.concat(bytes(before), Stream.concat(parts, bytes(after)));
    }

    private static Stream<byte[]> bytes(String text) {
        return Stream.of(text.getBytes(UTF_8));
    }
}
