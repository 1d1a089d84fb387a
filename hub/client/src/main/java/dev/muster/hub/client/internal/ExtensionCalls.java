package dev.muster.hub.client.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.ExtensionClient;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.registration.LocalPeer;
import dev.muster.hub.protocol.internal.Wire;
import java.util.regex.Pattern;

/** The calls to one extension's routes. None but a GET is repeated, since only the extension knows what that would do. */
public record ExtensionCalls(HubConnection hub, LocalPeer peer, String name) implements ExtensionClient {
    private static final Pattern PATH = Pattern.compile("/(?:[\\w.~!$&'()*+,;=:@/?-]|%\\p{XDigit}{2})*+");
    private static final Pattern DOT_SEGMENT = Pattern.compile("(?i)/(\\.|%2e){1,2}(/|\\?|$)");

    @Override
    public String get(String path) {
        return hub.send(HubRequest.toPublic("GET", under(path)), JsonValue::toJson);
    }

    @Override
    public String post(String path, String json) {
        return hub.send(
                HubRequest.toPublic("POST", under(path)).withBody(checked(json)).once(), JsonValue::toJson);
    }

    @Override
    public String controlGet(String path) {
        return control(HubRequest.toControl("GET", under(path)));
    }

    @Override
    public String controlPost(String path, String json) {
        return control(HubRequest.toControl("POST", under(path)).withBody(checked(json)));
    }

    @Override
    public String controlPut(String path, String json) {
        return control(HubRequest.toControl("PUT", under(path)).withBody(checked(json)));
    }

    @Override
    public String controlDelete(String path) {
        return control(HubRequest.toControl("DELETE", under(path)));
    }

    private String control(HubRequest request) {
        return peer.callExtension(request.method().equals("GET") ? request : request.once())
                .toJson();
    }

    /** A proxy resolves dot segments, which would take the credential to another route. */
    private String under(String path) {
        if (!PATH.matcher(path).matches() || DOT_SEGMENT.matcher(path).find()) {
            throw new MalformedException(
                    "the path " + Text.quote(path) + " must start with /, be percent-encoded, and have no dot segment");
        }
        return Wire.EXTENSIONS + name + (path.equals("/") ? "" : path);
    }

    private static Object checked(String json) {
        return new Json.Raw(Json.parse(json).toJson());
    }
}
