package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Limit;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import java.util.Arrays;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Reads requests' bodies, within the limits on the size and depth of each and on the heap that all take together. */
final class RequestBodies {
    /** Of each body, this much is not counted, so that a usual request gets through a flood of large ones. */
    private static final int FREE_BYTES = 4096;

    /** What a value or a key can take once it is parsed, apart from its text. */
    private static final int VALUE_BYTES = 60;

    private static final byte[] EMPTY = {};

    private final Limit maxBytes;
    private final Limit maxDepth;
    private final Quota memory;
    private final JsonFactory parsers;

    RequestBodies(Limit maxBytes, Limit maxDepth, Quota memory) {
        this.maxBytes = maxBytes;
        this.maxDepth = maxDepth;
        this.memory = memory;
        this.parsers = Json.factory(maxDepth.value());
    }

    Upload begin(HttpRequest request, Client client) {
        checkSize(HttpUtil.getContentLength(request, 0L));
        return new Upload(client);
    }

    private void checkSize(long bytes) {
        if (bytes > maxBytes.value()) {
            throw maxBytes.refusal(ErrorCode.BAD_REQUEST, "the body is too large");
        }
    }

    JsonValue parse(byte[] body) {
        try {
            return Json.read(() -> parsers.createParser(ObjectReadContext.empty(), body));
        } catch (MalformedException e) {
            if (e.getCause() instanceof StreamConstraintsException
                    && String.valueOf(e.getMessage()).contains("nesting depth")) {
                throw maxDepth.refusal(ErrorCode.BAD_REQUEST, "the body is nested too deeply");
            }
            throw new MalformedException("the body is not valid JSON: " + e.getMessage(), e);
        }
    }

    /** One body on its way in. Each step throws the refusal to answer. */
    final class Upload {
        private final Client client;
        private byte[] bytes = EMPTY;
        private int length;
        private long counted;

        private Upload(Client client) {
            this.client = client;
        }

        void append(ByteBuf chunk) {
            long needed = (long) length + chunk.readableBytes();
            checkSize(needed);
            if (needed > bytes.length) {
                int capacity = Math.clamp(2L * bytes.length, (int) needed, maxBytes.value());
                count(capacity);
                bytes = Arrays.copyOf(bytes, capacity);
            }
            chunk.getBytes(chunk.readerIndex(), bytes, length, chunk.readableBytes());
            length = (int) needed;
        }

        /** Returns the whole body, which from now on counts as it will once it is parsed. */
        byte[] finish() {
            bytes = length == bytes.length ? bytes : Arrays.copyOf(bytes, length);
            if (length > FREE_BYTES) {
                long valueBytes = VALUE_BYTES * countValues();
                if (valueBytes > memory.max()) {
                    throw memory.limit().refusal(ErrorCode.BAD_REQUEST, "the body has too many values to parse");
                }
                count(3L * length + valueBytes);
            }
            return bytes;
        }

        /** Each value or key has one of these characters. Arrays count by their ends, so that a body too deep is refused as that. */
        private long countValues() {
            long values = 0;
            for (int i = 0; i < length; i++) {
                values += bytes[i] == ',' || bytes[i] == ':' || bytes[i] == '{' || bytes[i] == ']' ? 1 : 0;
            }
            return values;
        }

        private void count(long heapBytes) {
            long beyondFree = Math.max(0, heapBytes - FREE_BYTES);
            if (beyondFree != counted && !memory.tryGrow(client, counted, beyondFree)) {
                throw memory.refusal();
            }
            counted = beyondFree;
        }

        int uncountedBytes() {
            return Math.min(bytes.length, FREE_BYTES);
        }

        void release() {
            count(0);
        }
    }
}
