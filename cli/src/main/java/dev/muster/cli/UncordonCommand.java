package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Selector;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "uncordon",
        description = "Lifts a cordon, by the selector that set it.",
        customSynopsis = {
            "muster uncordon SERVICE ID [OPTIONS]",
            "       muster uncordon [SERVICE] --where K=V [OPTIONS]"
        },
        footer = {"  muster uncordon web 10.0.0.7:8080", "  muster uncordon --where zone=b"})
final class UncordonCommand extends OperatorCommand {
    @Mixin
    SelectorOptions selected = new SelectorOptions();

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Override
    int run(HubClient hub) throws InterruptedException {
        Selector selector = selected.selector();
        author.operator(hub).uncordon(selector);
        out().println("uncordoned " + selector);
        advise(() -> selector.service()
                .ifPresent(service -> hub.operator().endpoints(service).endpoints().stream()
                        .filter(entry -> selector.matches(entry.endpoint())
                                && entry.unlisted().isPresent())
                        .findFirst()
                        .ifPresent(entry -> log(Lines.word(entry.endpoint().id()) + " is still unlisted: "
                                + Text.escape(entry.unlisted().orElseThrow())))));
        return 0;
    }
}
