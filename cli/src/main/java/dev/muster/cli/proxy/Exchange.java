package dev.muster.cli.proxy;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request and its response, each streamed. It holds a pick until the provider has sent the last of the response. */
@SuppressWarnings("FutureReturnValueIgnored") // A connection that fails says so through its handler.
final class Exchange implements Dialer.Caller {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final LogThrottle FAILURES = new LogThrottle();

    private final HttpConnection client;
    private final HttpRequest request;
    private final boolean oldClient;
    private boolean keepAlive;
    private boolean hasBody;
    private @Nullable String upgrade;

    private @Nullable Pick pick;
    private @Nullable UpstreamConnection upstream;
    private Phase phase = Phase.AWAITING_RESPONSE;
    private boolean requestEnded;
    private boolean requestUnflushed;
    private boolean upstreamReusable;

    private enum Phase {
        AWAITING_RESPONSE,
        /** A 1xx response, after which another comes. */
        INTERIM,
        SWITCHING_PROTOCOLS,
        RESPONDING,
        ENDED
    }

    Exchange(HttpConnection client, HttpRequest request) {
        this.client = client;
        this.request = request;
        this.oldClient = Messages.isOld(request);
    }

    void start() {
        Messages.Refusal refusal = Messages.check(request);
        if (refusal != null) {
            fail(refusal.status(), refusal.why());
            return;
        }
        keepAlive = HttpUtil.isKeepAlive(request);
        hasBody = Messages.hasBody(request);
        upgrade = Messages.upgradeOf(request);
        Messages.forNextHop(request, upgrade);
        String header = client.settings.hashHeader();
        client.dialer.dial(
                client.channel.eventLoop(),
                header == null ? null : request.headers().get(header),
                this);
    }

    boolean isHead() {
        return request.method().equals(HttpMethod.HEAD);
    }

    @Override
    public boolean isWaiting() {
        return phase != Phase.ENDED;
    }

    @Override
    public @Nullable Channel idleConnectionTo(Endpoint endpoint) {
        return client.pool.take(keyOf(endpoint));
    }

    private IdleUpstreams.Key keyOf(Endpoint endpoint) {
        return new IdleUpstreams.Key(endpoint.host(), endpoint.port(), client.dialer.usesTls(endpoint));
    }

    @Override
    public void connected(Pick picked, Channel channel) {
        pick = picked;
        upstream = UpstreamConnection.of(channel);
        if (!isWaiting()) {
            release(true);
            return;
        }
        upstream.serve(this);
        Messages.address(request, picked.endpoint(), (InetSocketAddress) client.channel.remoteAddress());
        channel.write(request);
        requestUnflushed = true;
        client.resume();
    }

    @Override
    public void foundNobody(String why) {
        fail(HttpResponseStatus.SERVICE_UNAVAILABLE, why);
    }

    boolean takesBody() {
        return upstream != null && !requestEnded;
    }

    boolean hasRoom() {
        return upstream == null || requestEnded || upstream.channel.isWritable();
    }

    void send(HttpContent part) {
        if (part.decoderResult().isFailure()) {
            part.release();
            fail(
                    HttpResponseStatus.BAD_REQUEST,
                    "the request's body is malformed: "
                            + Text.describe(part.decoderResult().cause()));
            return;
        }
        requestEnded = part instanceof LastHttpContent;
        requestUnflushed = true;
        requireNonNull(upstream).channel.write(part);
    }

    void flushRequest() {
        if (requestUnflushed && upstream != null) {
            requestUnflushed = false;
            upstream.channel.flush();
        }
    }

    void flushResponse() {
        client.channel.flush();
    }

    void upstreamWritabilityChanged() {
        client.madeProgress();
        client.resume();
    }

    void clientWritabilityChanged() {
        if (upstream != null) {
            upstream.channel.config().setAutoRead(client.channel.isWritable());
        }
    }

    void received(HttpObject part) {
        client.madeProgress();
        if (part.decoderResult().isFailure()) {
            ReferenceCountUtil.release(part);
            upstreamBroke(Text.describe(part.decoderResult().cause()));
        } else if (part instanceof HttpResponse response) {
            receivedHead(response);
        } else if (phase == Phase.INTERIM) {
            phase = Phase.AWAITING_RESPONSE;
            writeInterim(part);
        } else if (!(part instanceof LastHttpContent)) {
            client.channel.write(part, client.channel.voidPromise());
        } else if (phase == Phase.SWITCHING_PROTOCOLS) {
            client.channel.writeAndFlush(part, client.channel.voidPromise());
            UpstreamConnection switched = requireNonNull(upstream);
            upstream = null;
            client.becomeTunnel(switched);
        } else {
            release(upstreamReusable && requestEnded);
            client.channel.writeAndFlush(part, client.channel.voidPromise());
            client.exchangeEnded(keepAlive);
        }
    }

    private void receivedHead(HttpResponse response) {
        int status = response.status().code();
        if (status == 101 && upgrade == null) {
            upstreamBroke("it switched protocols unasked");
        } else if (status == 101) {
            phase = Phase.SWITCHING_PROTOCOLS;
            Messages.forNextHop(response, response.headers().get(HttpHeaderNames.UPGRADE, upgrade));
            client.channel.write(response, client.channel.voidPromise());
        } else if (status < 200) {
            phase = Phase.INTERIM;
            Messages.forNextHop(response, null);
            writeInterim(response);
        } else {
            if (status >= 502 && status <= 504) {
                requireNonNull(pick).reportFailure();
            }
            frame(response, isHead() || status == 204 || status == 304 || HttpUtil.isContentLengthSet(response));
            respond(response);
        }
    }

    private void writeInterim(HttpObject part) {
        if (!oldClient) {
            client.channel.write(part, client.channel.voidPromise());
        }
    }

    /** A body of unknown length is chunked for a client that can read that, and otherwise ends with the connection. */
    private void frame(HttpResponse response, boolean hasKnownLength) {
        boolean chunked = HttpUtil.isTransferEncodingChunked(response);
        upstreamReusable = HttpUtil.isKeepAlive(response) && (hasKnownLength || chunked);
        Messages.forNextHop(response, null);
        if (oldClient && (chunked || !hasKnownLength)) {
            HttpUtil.setTransferEncodingChunked(response, false);
            keepAlive = false;
        } else if (!hasKnownLength && !chunked) {
            response.headers().add(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
        }
    }

    private void respond(HttpResponse response) {
        phase = Phase.RESPONDING;
        // If the request's body is unfinished, nobody can tell where the next request would begin.
        keepAlive &= (requestEnded || !hasBody) && !client.isDraining.getAsBoolean();
        if (!keepAlive) {
            response.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        } else if (oldClient) {
            response.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
        }
        client.channel.write(response, client.channel.voidPromise());
    }

    /** The request may have run, so it is not repeated. */
    void upstreamBroke(String why) {
        Pick failed = requireNonNull(pick);
        failed.reportUnreachable();
        String message = failed.endpoint().address() + " did not finish its answer: " + why;
        LOG.atLevel(FAILURES.level()).log("A request failed, since {}", message);
        fail(HttpResponseStatus.BAD_GATEWAY, message);
    }

    void timedOut() {
        String time = Text.duration(client.settings.idleTimeout());
        if (takesBody() && hasRoom()) {
            fail(HttpResponseStatus.REQUEST_TIMEOUT, "nothing more of the request came for " + time);
            return;
        }
        if (pick != null && phase == Phase.AWAITING_RESPONSE) {
            pick.reportFailure();
        }
        fail(HttpResponseStatus.GATEWAY_TIMEOUT, "no answer came for " + time + ", which is --idle-timeout");
    }

    private void fail(HttpResponseStatus status, String why) {
        if (phase == Phase.AWAITING_RESPONSE) {
            respond(Messages.error(status, why));
            release(false);
            client.channel.flush();
            client.exchangeEnded(keepAlive);
        } else if (phase != Phase.ENDED) {
            client.abort();
        }
    }

    /** Lets go of the pick and the provider's connection. Harmless when repeated. */
    void release(boolean reuse) {
        phase = Phase.ENDED;
        UpstreamConnection used = upstream;
        upstream = null;
        if (used != null) {
            used.serve(null);
            if (reuse) {
                client.pool.put(keyOf(requireNonNull(pick).endpoint()), used);
            } else {
                used.channel.close();
            }
        }
        if (pick != null) {
            pick.close();
        }
    }
}
