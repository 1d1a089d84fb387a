package dev.muster.tests.torture.load;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.internal.ClusterBody;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/** Finds a cluster's leader and changes its members, through whichever hub answers. */
public final class Operator implements AutoCloseable {
    private static final String CLUSTER = "/v1/cluster";
    private static final Duration LEADER_TIMEOUT = Duration.ofMillis(500);
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration RETRY_DELAY = Duration.ofMillis(100);

    private final List<HubAddress> hubs;
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private volatile String lastAnswer = "none";

    private interface Request {
        Http.Answer send(Http http, HubAddress hub) throws InterruptedException;
    }

    public Operator(List<HubAddress> hubs) {
        this.hubs = hubs;
    }

    /** A hub that says at once that it leads. */
    public Optional<HubAddress> leader() throws InterruptedException {
        try (Http http = new Http()) {
            List<Callable<HubAddress>> questions = hubs.stream()
                    .<Callable<HubAddress>>map(hub -> () -> status(http, hub)
                            .filter(status -> status.leader().equals(Optional.of(status.name())))
                            .map(leading -> hub)
                            .orElseThrow())
                    .toList();
            return Optional.of(threads.invokeAny(questions, LEADER_TIMEOUT.toMillis(), MILLISECONDS));
        } catch (ExecutionException | TimeoutException noneLeads) {
            return Optional.empty();
        }
    }

    /** Keeps asking until the cluster has the member. */
    public Future<?> add(String name, String address) {
        return change(
                name,
                true,
                (http, hub) -> http.post(hub, CLUSTER + "/members", Json.object("name", name, "address", address)));
    }

    /** Keeps asking until the cluster no longer has the member. */
    public Future<?> remove(String name) {
        return change(name, false, (http, hub) -> http.delete(hub, CLUSTER + "/members/" + name));
    }

    /** To the latest request for a change. */
    public String lastAnswer() {
        return lastAnswer;
    }

    private Future<?> change(String name, boolean wanted, Request request) {
        return threads.submit(() -> {
            try (Http quick = new Http();
                    Http patient = new Http(CHANGE_TIMEOUT)) {
                for (int tries = 0; ; tries++) {
                    HubAddress hub = hubs.get(tries % hubs.size());
                    if (Auditor.catchUp(quick, hub)) {
                        Optional<ClusterStatus> status = status(quick, hub);
                        if (status.isPresent() && lists(status.get(), name) == wanted) {
                            return status.get();
                        }
                        lastAnswer = request.send(patient, hub).toString();
                    }
                    Thread.sleep(RETRY_DELAY);
                }
            }
        });
    }

    private static boolean lists(ClusterStatus status, String name) {
        return status.members().stream().anyMatch(member -> member.name().equals(name));
    }

    private static Optional<ClusterStatus> status(Http http, HubAddress hub) throws InterruptedException {
        return Optional.of(http.get(hub, CLUSTER))
                .filter(Http.Answer::isOk)
                .map(answer -> ClusterBody.read(Json.parse(answer.body())));
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
