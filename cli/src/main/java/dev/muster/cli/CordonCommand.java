package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.Unlisting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "cordon",
        description = "Takes endpoints out of traffic until it is lifted, and waits for their callers to let go.",
        customSynopsis = {"muster cordon SERVICE ID [OPTIONS]", "       muster cordon [SERVICE] --where K=V [OPTIONS]"},
        footer = {
            "  muster cordon web 10.0.0.7:8080 --reason 'bad disk'",
            "  muster cordon --where zone=b --for 1h",
            "",
            "Exit status 3: the cordon stands, but the callers are not known to have let go."
        })
final class CordonCommand extends OperatorCommand {
    @Mixin
    SelectorOptions selected = new SelectorOptions();

    @Option(names = "--for", paramLabel = "TIME", description = "Lifts it after this long.")
    @Nullable
    Duration length;

    @Option(names = "--force", description = "Even if that leaves a service with no endpoint.")
    boolean force;

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Mixin
    WaitOptions wait = new WaitOptions();

    @Override
    int run(HubClient hub) throws InterruptedException {
        Selector selector = selected.selector();
        Operator operator = force ? author.operator(hub).forced() : author.operator(hub);
        Unlisting result = wait.await(
                this,
                hub,
                selector.service(),
                operator,
                each -> length == null ? each.cordon(selector) : each.cordon(selector, length));
        advise(() -> {
            if (operator.rules().cordons().stream()
                    .anyMatch(cordon -> cordon.selector().equals(selector) && cordon.endpoints() == 0)) {
                log("no endpoint matches " + Text.quote(selector.toString())
                        + " now; the cordon holds for any that comes");
            }
        });
        return wait.report(this, "cordoned", result);
    }
}
