package dev.muster.hub.server.internal.operating;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import dev.muster.hub.server.internal.checks.CheckTargets;
import dev.muster.hub.server.internal.checks.Checker;
import dev.muster.hub.server.internal.history.Event;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds and removes the endpoints that have no owner, and stores the results of their checks. Thread-safe. */
public final class StaticEndpoints implements Checker.Results {
    private final RuleWriter writer;
    private final Catalog catalog;

    public StaticEndpoints(RuleWriter writer, Catalog catalog) {
        this.writer = writer;
        this.catalog = catalog;
    }

    /** Replaces a static endpoint that has its id. That one's result stands if the address and the check's target are the same. */
    public void add(Operator operator, String name, Endpoint endpoint, @Nullable Check check) {
        Rules.checkRegistration(name, endpoint, Lease.DEFAULT_TTL);
        if (check != null) {
            CheckTargets.validate(check, endpoint);
        }
        ServiceKey service = operator.service(name);
        writer.update(new Rule.OfStatic(service, endpoint.id(), null), present -> {
            checkHasNoOwner(service, endpoint.id(), ": give this one another id");
            StaticEndpoint added = new StaticEndpoint(
                    endpoint, check, firstResult(present.endpoint(), endpoint, check), operator.author());
            Event event = operator.signed(Event.of(service.namespace(), "added", name, endpoint))
                    .withDetail(check == null ? null : "checked by " + check);
            return new RuleWriter.Edit(new Rule.OfStatic(service, endpoint.id(), added), event);
        });
    }

    /** An endpoint that was listed at this address stays so, or a change of its weight or its check would interrupt its traffic. */
    private static @Nullable CheckFailure firstResult(
            @Nullable StaticEndpoint before, Endpoint endpoint, @Nullable Check check) {
        boolean stays = before != null
                && before.failure() == null
                && before.endpoint().address().equals(endpoint.address());
        return check == null || stays ? null : CheckFailure.UNCHECKED;
    }

    private void checkHasNoOwner(ServiceKey service, String id, String advice) {
        if (catalog.member(service, id)
                .filter(member -> member.kind() != Member.Kind.STATIC)
                .isPresent()) {
            throw new HubException(
                    ErrorCode.CONFLICT,
                    "a provider has registered " + Text.quote(id) + " in " + service.name() + advice);
        }
    }

    public Target remove(Operator operator, String name, String id) {
        Rule.OfStatic none = new Rule.OfStatic(operator.service(name), Rules.checkId(id), null);
        writer.update(none, present -> {
            if (present.endpoint() == null) {
                checkHasNoOwner(none.service(), id, ", and would do so again: stop it, or cordon it");
                throw new HubException(ErrorCode.NOT_FOUND, name + " has no static endpoint " + Text.quote(id));
            }
            return new RuleWriter.Edit(
                    none,
                    operator.signed(Event.of(
                            operator.namespace(),
                            "removed",
                            name,
                            present.endpoint().endpoint())));
        });
        return new Target(none.service(), id);
    }

    @Override
    public void store(ServiceKey service, StaticEndpoint checked, @Nullable CheckFailure failure) {
        String id = checked.endpoint().id();
        writer.update(new Rule.OfStatic(service, id, null), present -> {
            StaticEndpoint now = present.endpoint();
            if (now == null || !now.isSameAs(checked) || Objects.equals(now.failure(), failure)) {
                return new RuleWriter.Edit(present, List.of());
            }
            Event event = Event.of(
                    service.namespace(),
                    failure == null ? "check_passed" : "check_failed",
                    service.name(),
                    now.endpoint());
            return new RuleWriter.Edit(
                    new Rule.OfStatic(service, id, now.withFailure(failure)),
                    event.withDetail(failure == null ? null : failure.reason()));
        });
    }
}
