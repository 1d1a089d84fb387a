package dev.muster.hub.server.internal.operating;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.internal.Shares;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.Split;
import dev.muster.hub.server.internal.history.Event;
import java.util.List;

/** Sets and clears splits. Thread-safe. */
public final class Splits {
    private final RuleWriter writer;
    private final Catalog catalog;

    public Splits(RuleWriter writer, Catalog catalog) {
        this.writer = writer;
        this.catalog = catalog;
    }

    /** Sets the split of the selector's service, in place of any other. Returns the endpoints that are to get nothing. */
    public List<Target> set(Operator operator, Selector selector, int basisPoints) {
        ServiceKey service = operator.service(selector.service().orElseThrow());
        Split split = new Split(selector, basisPoints, operator.author());
        Event event = operator.did("split", selector).withDetail(Shares.toPercent(basisPoints) + "% to " + selector);
        writer.update(
                new Rule.OfSplit(service, null),
                present -> new RuleWriter.Edit(new Rule.OfSplit(service, split), event));
        return catalog.members(service).stream()
                .map(Member::registered)
                .filter(split::switchesOff)
                .map(endpoint -> new Target(service, endpoint.id()))
                .toList();
    }

    public void clear(Operator operator, String name) {
        Rule.OfSplit none = new Rule.OfSplit(operator.service(name), null);
        writer.update(none, present -> {
            if (present.split() == null) {
                throw new HubException(ErrorCode.NOT_FOUND, name + " has no split");
            }
            return new RuleWriter.Edit(
                    none, operator.did("split_cleared", present.split().selector()));
        });
    }
}
