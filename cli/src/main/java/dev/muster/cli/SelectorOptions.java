package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.internal.SelectorBody;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The endpoints that a cordon is about. */
final class SelectorOptions {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "SERVICE",
            description = "The service's name. With --where, every service if left out.")
    @Nullable
    String service;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "ID",
            description = "The endpoint's id, which by default is its address.")
    @Nullable
    String id;

    @Option(
            names = "--where",
            paramLabel = "K=V",
            description = "Every endpoint that has this metadata; may be repeated.")
    List<String> pairs = new ArrayList<>();

    Selector selector() {
        if (id == null && pairs.isEmpty()) {
            throw new MalformedException("name the endpoints: give SERVICE ID, or --where KEY=VALUE");
        }
        return SelectorBody.parse(Optional.ofNullable(service), Optional.ofNullable(id), pairs);
    }
}
