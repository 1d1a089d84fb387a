package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;

/** The paths, headers, features and reasons of the hub's HTTP API. In a path, braces stand for one segment. */
public final class Wire {
    public static final int DEFAULT_PUBLIC_PORT = 1337;
    public static final int DEFAULT_CONTROL_PORT = 8337;

    public static final String HEALTH = "/v1/health";
    public static final String READY = "/v1/ready";
    public static final String HUB = "/v1/hub";
    public static final String STATUS = "/v1/status";
    public static final String SEARCH = "/v1/endpoints";
    public static final String PROMETHEUS_TARGETS = "/v1/prometheus/targets";
    public static final String CLUSTER = "/v1/cluster";
    public static final String MEMBERS = CLUSTER + "/members";
    public static final String MEMBER = MEMBERS + "/{name}";
    public static final String BACKUP = CLUSTER + "/backup";
    public static final String OPENAPI = "/v1/openapi.json";
    public static final String METRICS = "/metrics";
    public static final String UI = "/ui";
    public static final String PEER_BY_INSTANCE = "/v1/peers/instance/{instance_id}";
    public static final String PEER_BY_WORKER = "/v1/peers/worker/{worker_id}";
    public static final String INSTANCES = "/v1/instances";
    public static final String INSTANCE = INSTANCES + "/{instance_id}";
    public static final String HEARTBEAT = INSTANCE + "/heartbeat";
    public static final String HEARTBEATS = "/v1/heartbeats";
    public static final String PROBE = INSTANCE + "/probe";
    public static final String SERVICES = "/v1/services";
    public static final String SERVICE = SERVICES + "/{service}";
    public static final String SERVICE_WATCH = SERVICE + "/watch";
    public static final String MEMBERSHIP = SERVICE + "/instances/{instance_id}";
    public static final String WITHDRAW = MEMBERSHIP + "/withdraw";
    public static final String WITHDRAWALS = SERVICE + "/withdrawals";
    public static final String ENDPOINTS = SERVICE + "/endpoints";
    public static final String ENDPOINTS_WATCH = ENDPOINTS + "/watch";
    public static final String SERVICE_STATUS = SERVICE + "/status";
    public static final String CALLERS = SERVICE + "/callers";
    public static final String SPLIT = SERVICE + "/split";
    public static final String STATIC_ENDPOINTS = SERVICE + "/static-endpoints";
    public static final String CORDONS = "/v1/cordons";
    public static final String RULES = "/v1/rules";
    public static final String UNLISTINGS = "/v1/withdrawals";
    public static final String HISTORY = "/v1/history";
    public static final String NAMESPACES = "/v1/namespaces";
    public static final String SESSION = "/v1/watch";
    public static final String EXTENSIONS = "/v1/ext/";

    /** The query parameter that any route takes. */
    public static final String NAMESPACE = "namespace";

    public static final String DEFAULT_NAMESPACE = "default";

    public static final String CREDENTIAL_HEADER = "x-velo-hub-credential";
    public static final String SESSION_HEADER = "x-muster-session";

    /** The name of the built-in extension, and so the key of its payload. */
    public static final String SERVICES_EXTENSION = "services";

    /** The handler on which a registered node answers the hub's probes. */
    public static final String HEARTBEAT_HANDLER = "velo_hub_heartbeat";

    public static final String FEATURE_ATTEMPT_KEY = "attempt_key";
    public static final String FEATURE_ENDPOINTS = "endpoints";
    public static final String FEATURE_WITHDRAWALS = "withdrawals";
    public static final String FEATURE_NAMESPACES = "namespaces";
    public static final String FEATURE_RULES = "rules";
    public static final String FEATURE_HEARTBEATS = "heartbeats";

    /** Any address of the hub takes any request, so a client may spread over them and ask another when one fails. */
    public static final String FEATURE_CLUSTER = "cluster";

    /** Listed only by the control listener, so that a client which reached it through another port keeps to that port. */
    public static final String FEATURE_CONTROL = "control";

    public static final String REASON_EXPIRED = "expired";
    public static final String REASON_REPLACED = "replaced";
    public static final String REASON_TOKEN = "token";
    public static final String REASON_FORBIDDEN = "forbidden";
    public static final String REASON_PRESENT = "present";
    public static final String REASON_LIMIT = "limit";
    public static final String REASON_EMPTIES = "empties";
    public static final String REASON_ANOTHER_HUB = "another_hub";

    public static final Duration MAX_CORDON = Duration.ofDays(366);

    /** The most events that one request for the history may ask for, which is more than a hub keeps. */
    public static final int MAX_EVENTS = 20_000;

    private static final int MAX_CALLER_LENGTH = 128;
    private static final Pattern PARAMETER = Pattern.compile("\\{[a-z_]+}");
    private static final Pattern EXTENSION_NAME = Pattern.compile("[a-z0-9_-]{1,64}");

    private static final Pattern NAMESPACE_NAME = Pattern.compile("[a-z0-9][a-z0-9_-]{0,62}");

    private Wire() {}

    /** Fills a path's parameters, in order. */
    public static String path(String template, Object... values) {
        Iterator<Object> next = List.of(values).iterator();
        return PARAMETER
                .matcher(template)
                .replaceAll(parameter -> Text.percentEncode(next.next().toString()));
    }

    /** Adds parameters to a path that may have some. */
    public static String withQuery(String path, String parameters) {
        return path + (path.contains("?") ? "&" : "?") + parameters;
    }

    public static boolean hasReason(HubException error, String reason) {
        return error.reason().filter(reason::equals).isPresent();
    }

    public static String checkCaller(String name) {
        if (name.length() > MAX_CALLER_LENGTH) {
            throw new MalformedException("a caller's name has at most " + MAX_CALLER_LENGTH + " characters");
        }
        return name;
    }

    public static String checkNamespace(String name) {
        if (!NAMESPACE_NAME.matcher(name).matches()) {
            throw new MalformedException("the namespace " + Text.quote(name)
                    + " must be 1 to 63 of a-z 0-9 _ - and start with a letter or a digit");
        }
        return name;
    }

    public static String checkExtensionName(String kind, String name) {
        if (!EXTENSION_NAME.matcher(name).matches()) {
            throw new MalformedException(
                    "the " + kind + " name " + Text.quote(name) + " must be 1 to 64 of a-z 0-9 _ -");
        }
        return name;
    }
}
