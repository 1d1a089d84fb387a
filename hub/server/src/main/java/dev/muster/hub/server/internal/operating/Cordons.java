package dev.muster.hub.server.internal.operating;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.RequestLimiter;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.Event;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets and lifts cordons. Thread-safe. */
public final class Cordons {
    private static final Logger LOG = LoggerFactory.getLogger(Cordons.class);
    private static final int MAX_NAMED_SERVICES = 10;

    private final RuleWriter writer;
    private final Catalog catalog;
    private final InstantSource time;

    /** Has this hub's commands take turns, where they would otherwise undo each other's tries. */
    private final RequestLimiter turns = new RequestLimiter(1, "other cordons are being changed: try again");

    private final AtomicBoolean expiring = new AtomicBoolean();

    public Cordons(RuleWriter writer, Catalog catalog, InstantSource time) {
        this.writer = writer;
        this.catalog = catalog;
        this.time = time;
    }

    /** Sets a cordon, in place of any that has the same selector. Returns the endpoints whose callers must let go. */
    public List<Target> set(Operator operator, Selector selector, Optional<Duration> length, boolean force) {
        Cordon cordon = new Cordon(
                selector,
                operator.author(),
                length.map(operator.author().time()::plus).orElse(null));
        Event event = operator.did("cordoned", selector);
        String span = length.map(each -> "for " + each.toString().substring(2).toLowerCase(Locale.ROOT))
                .orElse(null);
        String detail = Stream.of(event.detail(), span).filter(Objects::nonNull).collect(Collectors.joining(" "));
        update(operator.namespace(), present -> {
            checkIsNoAddress(operator, selector);
            if (!force) {
                checkLeavesSomething(operator.namespace(), selector);
            }
            List<Cordon> next = Stream.concat(without(present, selector).stream(), Stream.of(cordon))
                    .toList();
            return new RuleWriter.Edit(
                    new Rule.Cordons(operator.namespace(), next), event.withDetail(detail.isEmpty() ? null : detail));
        });
        if (selector.id().isPresent()) {
            // Registered or not, callers may have it in a grace or in a call.
            return List.of(new Target(
                    operator.service(selector.service().orElseThrow()),
                    selector.id().get()));
        }
        return catalog.coveredBy(operator.namespace(), selector)
                .flatMap(service -> catalog.members(service).stream()
                        .filter(member -> selector.matches(member.registered()))
                        .map(member -> new Target(service, member.registered().id())))
                .toList();
    }

    /** A cordon of an id that nobody has would be confirmed at once, while the endpoint that was meant goes on taking calls. */
    private void checkIsNoAddress(Operator operator, Selector selector) {
        selector.id().ifPresent(id -> {
            ServiceKey service = operator.service(selector.service().orElseThrow());
            Optional<Endpoint> meant = catalog.members(service).stream()
                    .map(Member::registered)
                    .filter(endpoint -> endpoint.address().equals(id))
                    .findAny();
            if (meant.isPresent() && catalog.member(service, id).isEmpty()) {
                throw new MalformedException(Text.quote(id) + " is the address of the endpoint "
                        + Text.quote(meant.get().id()) + ": give that id");
            }
        });
    }

    private void checkLeavesSomething(String namespace, Selector selector) {
        List<String> emptied = catalog.coveredBy(namespace, selector)
                .filter(service -> wouldBeEmptied(service, selector))
                .map(ServiceKey::name)
                .toList();
        if (!emptied.isEmpty()) {
            int unnamed = emptied.size() - MAX_NAMED_SERVICES;
            String names = emptied.stream().limit(MAX_NAMED_SERVICES).collect(Collectors.joining(", "));
            throw new HubException(
                            ErrorCode.CONFLICT,
                            "the cordon would leave no endpoint to call in " + names
                                    + (unnamed > 0 ? " and " + unnamed + " more" : "")
                                    + ": if that is meant, add --force (force)")
                    .withReason(Wire.REASON_EMPTIES);
        }
    }

    /** An endpoint of weight 0 is never picked, so it keeps a service alive only where all are such. */
    private boolean wouldBeEmptied(ServiceKey service, Selector selector) {
        List<Endpoint> available = catalog.members(service).stream()
                .filter(Member::isAvailable)
                .map(Member::registered)
                .toList();
        List<Endpoint> picked =
                available.stream().filter(endpoint -> endpoint.weight() > 0).toList();
        return !available.isEmpty()
                && (picked.isEmpty() ? available : picked).stream().allMatch(selector::matches);
    }

    public void lift(Operator operator, Selector selector) {
        update(operator.namespace(), present -> {
            List<Cordon> rest = without(present, selector);
            if (rest.size() == present.size()) {
                throw new HubException(
                        ErrorCode.NOT_FOUND,
                        "there is no cordon of " + Text.quote(selector.toString())
                                + ": a cordon is lifted by the selector that set it, which 'muster rules' shows");
            }
            return new RuleWriter.Edit(
                    new Rule.Cordons(operator.namespace(), rest), operator.did("uncordoned", selector));
        });
    }

    private static List<Cordon> without(List<Cordon> cordons, Selector selector) {
        return cordons.stream()
                .filter(cordon -> !cordon.selector().equals(selector))
                .toList();
    }

    /** Starts lifting the cordons whose time is up, and does not block. Only the leader calls this. */
    public void liftExpired() {
        List<String> due = catalog.policies().cordons().entrySet().stream()
                .filter(namespace -> namespace.getValue().stream().anyMatch(this::hasExpired))
                .map(Map.Entry::getKey)
                .toList();
        if (!due.isEmpty() && expiring.compareAndSet(false, true)) {
            Thread.ofVirtual().name("muster-hub-cordon-expiry").start(() -> {
                try {
                    due.forEach(this::liftExpired);
                } catch (HubException e) {
                    LOG.debug("The next pass will lift the cordons that have expired", e);
                } finally {
                    expiring.set(false);
                }
            });
        }
    }

    private void liftExpired(String namespace) {
        update(namespace, present -> {
            List<Cordon> expired = present.stream().filter(this::hasExpired).toList();
            return new RuleWriter.Edit(
                    new Rule.Cordons(
                            namespace,
                            present.stream()
                                    .filter(cordon -> !expired.contains(cordon))
                                    .toList()),
                    expired.stream()
                            .map(cordon -> Operator.about(namespace, "cordon_expired", cordon.selector()))
                            .toList());
        });
    }

    private boolean hasExpired(Cordon cordon) {
        return cordon.until() != null && !time.instant().isBefore(cordon.until());
    }

    private void update(String namespace, Function<List<Cordon>, RuleWriter.Edit> edit) {
        try {
            turns.pass(Duration.ofSeconds(10), () -> {
                writer.update(new Rule.Cordons(namespace, List.of()), present -> edit.apply(present.cordons()));
                return true;
            });
        } catch (RegistryException e) {
            throw e instanceof HubException refusal ? refusal : HubException.notReady(Text.describe(e));
        }
    }
}
