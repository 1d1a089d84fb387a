package dev.muster.node.runtime.internal.dispatch;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Admits the requests that arrive, and hands each to its handler. Runs on the transports' threads, and never blocks. */
public final class RequestDispatcher {

    private static final Logger LOG = LoggerFactory.getLogger(RequestDispatcher.class);

    private static final LogThrottle MALFORMED = new LogThrottle();

    private final Handlers handlers;
    private final Admission admission;
    private final PeerTable peers;
    private final LargeBodies largeBodies;
    private final LongConsumer onRequestFrom;
    private final Predicate<WorkerId> admitsLateSend;
    private final InFlightLimiter limiter;

    /**
     * @param onRequestFrom hears the worker id of each request's sender
     * @param admitsLateSend says whether a drain still admits this sender's fire-and-forget messages
     */
    public RequestDispatcher(
            Handlers handlers,
            Admission admission,
            PeerTable peers,
            LargeBodies largeBodies,
            LongConsumer onRequestFrom,
            Predicate<WorkerId> admitsLateSend,
            Limits limits) {
        this.handlers = handlers;
        this.admission = admission;
        this.peers = peers;
        this.largeBodies = largeBodies;
        this.onRequestFrom = onRequestFrom;
        this.admitsLateSend = admitsLateSend;
        this.limiter = new InFlightLimiter(limits, admission.gate());
    }

    void received(Frame frame, Transport.Source source) {
        Headers.Request header;
        try {
            header = Headers.readRequest(frame.header());
        } catch (MalformedException e) {
            LOG.atLevel(MALFORMED.level()).log("Dropped a request from {}: {}", source, Text.describe(e));
            return;
        }
        Handlers.Entry handler = handlers.find(header.name());
        onRequestFrom.accept(header.sender());
        AdmissionGate gate = admission.gateFor(handler);
        if (!gate.tryEnter(handler.dispatch().runsDuringDrain()) && !admitLateSend(handler, header)) {
            admission.refuseForDrain(handler, header, frame, source);
            return;
        }
        InboundRequest request =
                new InboundRequest(gate, handler, header, frame, source, admission, limiter, peers, largeBodies);
        if (request.enterLimit()) {
            dispatch(handler, request);
        }
    }

    private boolean admitLateSend(Handlers.Entry handler, Headers.Request header) {
        return handler.isSend(header)
                && admitsLateSend.test(new WorkerId(header.sender()))
                && admission.gate().tryEnter(true);
    }

    private static void dispatch(Handlers.Entry handler, InboundRequest request) {
        switch (handler.dispatch().mode()) {
            case VIRTUAL_THREAD -> Thread.ofVirtual().name("muster-handler").start(request);
            case INLINE -> {
                if (request.mayBlockFirst()) {
                    Thread.ofVirtual().name("muster-handler").start(request);
                } else {
                    request.run();
                }
            }
            case ORDERED_BY_SENDER ->
                handler.lanes()
                        .add(
                                request.sender().bits(),
                                request,
                                handler.dispatch().laneCapacity());
            case ORDERED_GLOBALLY ->
                handler.lanes()
                        .add(
                                OrderedLanes.ALL_SENDERS,
                                request,
                                handler.dispatch().laneCapacity());
        }
    }
}
