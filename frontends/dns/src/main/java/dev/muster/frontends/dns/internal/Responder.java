package dev.muster.frontends.dns.internal;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.frontend.PollerLeases;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** Answers queries from the catalog. It is the authority for its two zones, and refuses all else. Thread-safe. */
final class Responder {
    private static final int MAX_WAITING = 4096;
    private static final Name MUSTER = Name.fromConstantString("muster.");
    private static final Name CONSUL = Name.fromConstantString("consul.");

    private final FrontendHub hub;
    private final Predicate<String> shows;
    private final String datacenter;
    private final Duration cache;
    private final Zone muster = new Zone(MUSTER, Name.fromConstantString("addr.muster."));
    private final Zone consul;
    private final Semaphore waiting = new Semaphore(MAX_WAITING);

    /** @param shows which namespaces anyone may look up */
    Responder(FrontendHub hub, Predicate<String> shows) {
        this.hub = hub;
        this.shows = shows;
        this.datacenter = hub.settings().get(Setting.DATACENTER);
        this.cache = hub.settings().get(Setting.DNS_CACHE);
        this.consul = new Zone(CONSUL, Name.fromConstantString("addr." + datacenter + ".consul."));
    }

    /** Gives {@code send} the answer, now or from another thread. What is not a query gets none, so that two servers cannot loop. */
    void answer(byte[] bytes, InetAddress source, boolean overTcp, Consumer<byte[]> send) {
        if (bytes.length < Header.LENGTH || bytes[2] < 0) {
            return;
        }
        Message query;
        try {
            query = new Message(bytes);
        } catch (IOException | IllegalArgumentException unreadable) {
            query = null;
        }
        if (query == null || query.getSection(Section.QUESTION).size() != 1) {
            send.accept(Answer.headerOnly(bytes, Rcode.FORMERR));
            return;
        }
        Answer answer = new Answer(query, overTcp);
        Name name = query.getQuestion().getName();
        OPTRecord edns = query.getOPT();
        int type = query.getQuestion().getType();
        if (edns != null && edns.getVersion() != 0) {
            send.accept(answer.error(Rcode.BADVERS));
        } else if (query.getHeader().getOpcode() != Opcode.QUERY) {
            send.accept(answer.error(Rcode.NOTIMP));
        } else if (!(name.subdomain(MUSTER) || name.subdomain(CONSUL))
                || (query.getQuestion().getDClass() != DClass.IN
                        && query.getQuestion().getDClass() != DClass.ANY)
                || type == Type.AXFR
                || type == Type.IXFR) {
            send.accept(answer.error(Rcode.REFUSED));
        } else {
            answerInZone(name, answer, source, send);
        }
    }

    /** The answer that sends a client to TCP. It is no longer than the query. */
    static byte[] truncated(byte[] query) {
        try {
            return new Answer(new Message(query), false).truncated();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void answerInZone(Name name, Answer answer, InetAddress source, Consumer<byte[]> send) {
        List<String> labels = new ArrayList<>();
        for (int i = 0; i < name.labels() - 2; i++) {
            labels.add(name.getLabelString(i).toLowerCase(Locale.ROOT));
        }
        Zone zone = name.subdomain(MUSTER) ? muster : consul;
        try {
            switch (zone.equals(muster)
                    ? Question.inMuster(labels, this::isNamespace)
                    : Question.inConsul(labels, datacenter)) {
                case Question.OfParent() -> send.accept(answer.ofParent(zone));
                case Question.OfAddress(InetAddress address) -> send.accept(answer.ofAddress(zone, address));
                case Question.OfService(List<Question.Candidate> candidates) -> {
                    Optional<Question.Candidate> found = firstListed(candidates);
                    if (found.isPresent()) {
                        list(found.get(), zone, answer, source, send);
                    } else {
                        hub.reads().check(true);
                        send.accept(
                                zone.equals(muster) && labels.size() == 1 && isNamespace(labels.getFirst())
                                        ? answer.ofParent(zone)
                                        : answer.noSuchName(zone));
                    }
                }
            }
        } catch (HubException refusal) {
            send.accept(answer.error(Rcode.SERVFAIL));
        }
    }

    private Optional<Question.Candidate> firstListed(List<Question.Candidate> candidates) {
        for (Question.Candidate candidate : candidates) {
            if (shows.test(candidate.service().namespace())) {
                ServiceKey service = hub.catalog().inAnyCase(candidate.service());
                if (hub.catalog().counts(service).listed() > 0) {
                    return Optional.of(new Question.Candidate(service, candidate.tag()));
                }
            }
        }
        return Optional.empty();
    }

    private boolean isNamespace(String label) {
        return shows.test(label)
                && hub.catalog().registeredServices(label).findAny().isPresent();
    }

    private void list(Question.Candidate asked, Zone zone, Answer answer, InetAddress source, Consumer<byte[]> send) {
        hub.reads().check(false);
        if (!waiting.tryAcquire()) {
            throw HubException.notReady("too many queries wait for the hub's store");
        }
        PollerLeases.Poller poller = new PollerLeases.Poller(DnsProvider.PROTOCOL, "", source, cache);
        var unused = hub.pollers()
                .whenCovered(asked.service(), poller, Duration.ZERO, () -> {
                    List<Target> targets = zone.targets(
                            hub.catalog().snapshot(asked.service(), ServiceSnapshot.Order.BY_ENDPOINT), asked.tag());
                    hub.reads().check(targets.isEmpty());
                    return targets.isEmpty() ? answer.noSuchName(zone) : answer.ofService(zone, targets);
                })
                .whenComplete((bytes, failure) -> {
                    waiting.release();
                    send.accept(failure == null ? bytes : answer.error(Rcode.SERVFAIL));
                });
    }
}
