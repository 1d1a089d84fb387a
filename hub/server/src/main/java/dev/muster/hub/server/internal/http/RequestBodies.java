package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Budget;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.function.Consumer;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Reads requests' bodies, within the limits on the size and depth of each and on the size of all together. */
final class RequestBodies {
    /** Of each body, this much is not counted, so that a usual request gets through a flood of large ones. */
    private static final int FREE_BYTES = 4096;

    private final Settings settings;
    private final Budget memory;
    private final JsonFactory parsers;

    /** Takes a whole body, and runs {@code release} on the request's loop when it has done with it. */
    interface Taker {
        void take(byte[] body, Runnable release);
    }

    RequestBodies(Settings settings) {
        this.settings = settings;
        this.memory = new Budget(settings, Setting.MAX_BODIES_MIB);
        this.parsers = Json.factory(settings.number(Setting.MAX_JSON_DEPTH));
    }

    /** The rest of a refused body is read and dropped, or its sender would see only a reset. */
    void read(HttpServerRequest request, Taker taker, Consumer<HubException> refuse) {
        int limit = settings.number(Setting.MAX_BODY_BYTES);
        String declared = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        if (declared != null && Long.parseLong(declared) > limit) {
            throw tooLarge();
        }
        Arriving body = new Arriving(request);
        request.handler(chunk -> {
            boolean fits = (long) body.bytes.length() + chunk.length() <= limit;
            if (!fits || !body.tryAppend(chunk)) {
                request.handler(null).endHandler(null);
                body.release();
                refuse.accept(fits ? memory.refusal("too many large bodies are under way") : tooLarge());
            }
        });
        request.endHandler(unused -> taker.take(body.take(), body::release));
    }

    private HubException tooLarge() {
        return settings.limitReached(ErrorCode.BAD_REQUEST, Setting.MAX_BODY_BYTES, "the body is too large");
    }

    JsonValue parse(byte[] body) {
        try {
            return Json.read(() -> parsers.createParser(ObjectReadContext.empty(), body));
        } catch (MalformedException e) {
            if (e.getCause() instanceof StreamConstraintsException
                    && String.valueOf(e.getMessage()).contains("nesting depth")) {
                throw settings.limitReached(
                        ErrorCode.BAD_REQUEST, Setting.MAX_JSON_DEPTH, "the body is nested too deeply");
            }
            throw new MalformedException("the body is not valid JSON: " + e.getMessage(), e);
        }
    }

    private final class Arriving {
        private final HttpServerRequest request;
        private Buffer bytes = Buffer.buffer();
        private long counted;

        Arriving(HttpServerRequest request) {
            this.request = request;
        }

        boolean tryAppend(Buffer chunk) {
            long more = (long) bytes.length() + chunk.length() - FREE_BYTES - counted;
            if (more > 0) {
                if (request.response().closed() || !memory.tryAdd(more, counted)) {
                    return false;
                }
                if (counted == 0) {
                    request.response().closeHandler(unused -> release());
                }
                counted += more;
            }
            bytes.appendBuffer(chunk);
            return true;
        }

        /** From here the body counts until its handler has ended, even if the client goes. */
        byte[] take() {
            byte[] whole = bytes.getBytes();
            if (counted > 0) {
                request.response().closeHandler(null);
                // An idle connection keeps its last request, and so this.
                bytes = Buffer.buffer(0);
            }
            return whole;
        }

        void release() {
            if (counted > 0) {
                bytes = Buffer.buffer(0);
                memory.add(-counted);
                counted = 0;
            }
        }
    }
}
