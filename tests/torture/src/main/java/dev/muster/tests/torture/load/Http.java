package dev.muster.tests.torture.load;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.json.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Requests to a hub's control port, with none of the retries or failover of the real client. */
final class Http implements AutoCloseable {
    private static final Duration USUAL_TIMEOUT = Duration.ofMillis(1500);
    private static final Duration FOR_THE_WHOLE_RUN = Duration.ofHours(24);
    private static final int NO_ANSWER = 0;
    private static final int NOT_READY = 503;

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Duration timeout;
    private volatile boolean unserved;

    Http() {
        this(USUAL_TIMEOUT);
    }

    Http(Duration timeout) {
        this.timeout = timeout;
    }

    record Answer(int status, String body) {
        boolean isOk() {
            return status / 100 == 2;
        }

        boolean arrived() {
            return status != NO_ANSWER;
        }

        String field(String name) {
            return Json.parse(body).get(name).string();
        }
    }

    Answer get(HubAddress hub, String path) throws InterruptedException {
        return send(request(hub, path));
    }

    Answer post(HubAddress hub, String path, Map<String, @Nullable Object> body) throws InterruptedException {
        return send(posting(hub, path, body));
    }

    Answer delete(HubAddress hub, String path) throws InterruptedException {
        return send(request(hub, path).DELETE());
    }

    /** Whether the last request found its hub down, or not ready. */
    boolean wasUnserved() {
        return unserved;
    }

    /** Registers a plain endpoint that never expires, in place of any with its id. */
    Answer register(HubAddress hub, String service, Map<String, @Nullable Object> fields) throws InterruptedException {
        return send(registration(hub, service, fields));
    }

    Answer replace(HubAddress hub, String service, Map<String, @Nullable Object> fields, Answer registered)
            throws InterruptedException {
        return send(withCredential(registration(hub, service, fields), registered));
    }

    /** A request with the credential of an earlier answer, whose instance id takes the place of {@code {id}}. */
    Answer as(Answer registered, HubAddress hub, String method, String path) throws InterruptedException {
        HttpRequest.Builder request = request(hub, path.replace("{id}", registered.field("instance_id")))
                .method(method, HttpRequest.BodyPublishers.noBody());
        return send(withCredential(request, registered));
    }

    private static HttpRequest.Builder withCredential(HttpRequest.Builder request, Answer registered) {
        return request.header("x-velo-hub-credential", registered.field("credential"));
    }

    private static HttpRequest.Builder registration(
            HubAddress hub, String service, Map<String, @Nullable Object> fields) {
        Map<String, @Nullable Object> body =
                Json.object("host", "127.0.0.1", "port", 1, "ttl_ms", FOR_THE_WHOLE_RUN.toMillis());
        body.putAll(fields);
        return posting(hub, "/v1/services/" + service + "/endpoints", body);
    }

    private static HttpRequest.Builder posting(HubAddress hub, String path, Map<String, @Nullable Object> body) {
        return request(hub, path)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(Json.text(body)));
    }

    private static HttpRequest.Builder request(HubAddress hub, String path) {
        return HttpRequest.newBuilder(URI.create("http://" + hub.host() + ":" + hub.controlPort() + path));
    }

    /** The client's own timeout would not cover a hub that is paused halfway through a body. */
    private Answer send(HttpRequest.Builder request) throws InterruptedException {
        Future<HttpResponse<String>> pending = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
        try {
            HttpResponse<String> response = pending.get(timeout.toMillis(), MILLISECONDS);
            unserved = response.statusCode() == NOT_READY;
            return new Answer(response.statusCode(), response.body());
        } catch (ExecutionException | TimeoutException e) {
            unserved = true;
            return new Answer(NO_ANSWER, e.toString());
        } finally {
            pending.cancel(true);
        }
    }

    @Override
    public void close() {
        client.shutdownNow();
    }
}
