package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code POST /v1/watch}: what a caller tells the hub about its watch session.
 *
 * @param seq rises with each message, so that one which was delayed on its way changes nothing
 * @param since for each followed service, the revision after which the caller wants to hear of departures
 * @param released tickets of withdrawals whose endpoint the caller no longer uses
 * @param untracked tickets of withdrawals that the caller has heard of but cannot vouch for
 * @param inUse tickets of withdrawals whose endpoint the caller still uses, and which it will answer again
 * @param leaving the caller's process is exiting, so the end of its stream is its goodbye
 */
public record SessionBody(
        long seq,
        List<String> follow,
        Map<String, Long> since,
        List<String> unfollow,
        List<Long> released,
        List<Long> untracked,
        List<Long> inUse,
        boolean leaving) {

    /** The {@code since} of a caller that holds no list of the service: above every revision, and exact as a double. */
    public static final long NO_LIST = 1L << 53;

    /** A message whose lists are to be filled. */
    public static SessionBody empty(long seq, boolean leaving) {
        return new SessionBody(
                seq,
                new ArrayList<>(),
                new HashMap<>(),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>(),
                new ArrayList<>(),
                leaving);
    }

    /** A message that only says "leaving" needs no open stream, and its {@code seq} does not count. */
    public boolean isOnlyLeaving() {
        return leaving
                && Stream.of(follow, unfollow, released, untracked, inUse).allMatch(List::isEmpty);
    }

    public Object tree() {
        Map<String, @Nullable Object> tree = Json.object("seq", seq, "leaving", leaving);
        tree.putAll(Json.object("follow", follow, "since", since, "unfollow", unfollow));
        tree.putAll(Json.object("released", released, "untracked", untracked, "in_use", inUse));
        return tree;
    }

    public static SessionBody read(JsonValue json) {
        return new SessionBody(
                json.get("seq").longValue(),
                json.get("follow").listOrEmpty(name -> name.parsed(Rules::checkService)),
                json.get("since")
                        .optional(since -> since.map(JsonValue::longValue))
                        .orElse(Map.of()),
                json.get("unfollow").listOrEmpty(JsonValue::string),
                json.get("released").listOrEmpty(JsonValue::longValue),
                json.get("untracked").listOrEmpty(JsonValue::longValue),
                json.get("in_use").listOrEmpty(JsonValue::longValue),
                json.get("leaving").optional(JsonValue::bool).orElse(false));
    }
}
