package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The body of every error: {@code {code, message, reason?, not_ready?}}. */
public final class ErrorBody {
    private ErrorBody() {}

    public static Object tree(HubException error) {
        Map<String, @Nullable Object> tree =
                Json.object("code", error.code().wireName(), "message", error.getMessage());
        error.reason().ifPresent(reason -> tree.put("reason", reason));
        if (error.isNotReady()) {
            tree.put("not_ready", true);
        }
        return tree;
    }

    public static HubException read(JsonValue json) {
        String name = json.get("code").string();
        ErrorCode code = Arrays.stream(ErrorCode.values())
                .filter(known -> known.wireName().equals(name))
                .findAny()
                .orElseThrow(() -> json.get("code").mustBe("one of the hub's error codes"));
        String message = Text.escape(json.get("message").string());
        boolean notReady = json.get("not_ready").optional(JsonValue::bool).orElse(false);
        HubException error = notReady ? HubException.notReady(message) : new HubException(code, message);
        return json.get("reason")
                .optional(reason -> error.withReason(reason.string()))
                .orElse(error);
    }
}
