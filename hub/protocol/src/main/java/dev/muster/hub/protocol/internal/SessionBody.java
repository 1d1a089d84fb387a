package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Rules;
import java.util.List;

/**
 * The body of {@code POST /v1/watch}: what a caller tells the hub about its watch session.
 *
 * @param seq rises with each message, so that one which was delayed on its way changes nothing
 * @param released tickets of withdrawals whose endpoint the caller no longer uses
 * @param untracked tickets of withdrawals that the caller has heard of but cannot vouch for
 */
public record SessionBody(
        long seq, List<String> follow, List<String> unfollow, List<Long> released, List<Long> untracked) {

    public Object tree() {
        return Json.object(
                "seq", seq, "follow", follow, "unfollow", unfollow, "released", released, "untracked", untracked);
    }

    public static SessionBody read(JsonValue json) {
        return new SessionBody(
                json.get("seq").longValue(),
                json.get("follow").listOrEmpty(name -> name.parsed(Rules::checkService)),
                json.get("unfollow").listOrEmpty(JsonValue::string),
                json.get("released").listOrEmpty(JsonValue::longValue),
                json.get("untracked").listOrEmpty(JsonValue::longValue));
    }
}
