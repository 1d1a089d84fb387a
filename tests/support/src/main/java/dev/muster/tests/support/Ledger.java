package dev.muster.tests.support;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubContext;
import dev.muster.hub.server.OwnerState;
import dev.muster.hub.server.Registration;
import dev.muster.hub.server.Routes;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.InstanceId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** An extension that logs its hooks, keeps a number per owner, and runs a test's code inside any hook. */
public final class Ledger implements Extension<Ledger.Entry, String> {
    public record Entry(int amount) {}

    public interface Script {
        void run() throws Exception;
    }

    public final OwnerState<Entry> state = new OwnerState<>();
    public final List<String> log;
    public final AtomicInteger staged = new AtomicInteger();
    public List<String> requires = List.of();
    public List<String> registrationRequires = List.of();
    public volatile HubContext hub;

    private final String name;
    private final boolean perOwner;
    private final Map<String, Script> scripts = new ConcurrentHashMap<>();

    public Ledger(String name, boolean perOwner, List<String> log) {
        this.name = name;
        this.perOwner = perOwner;
        this.log = log;
    }

    public Ledger(boolean perOwner) {
        this("ledger", perOwner, Collections.synchronizedList(new ArrayList<>()));
    }

    /** Runs the script inside the next call of a hook. */
    public Ledger once(String hook, Script script) {
        scripts.put(hook, script);
        return this;
    }

    public Ledger crashIn(String hook) {
        return once(hook, () -> {
            throw new StackOverflowError("crashed on request");
        });
    }

    public Gate gate(String hook) {
        Gate gate = new Gate();
        once(hook, gate::pass);
        return gate;
    }

    public void clearScripts() {
        scripts.clear();
    }

    private void enter(String hook) {
        log.add(name + "." + hook);
        Script script = scripts.remove(hook);
        try {
            if (script != null) {
                script.run();
            }
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Class<Entry> payloadType() {
        return Entry.class;
    }

    @Override
    public List<String> requires() {
        return requires;
    }

    @Override
    public List<String> registrationRequires() {
        return registrationRequires;
    }

    @Override
    public boolean isPerOwner() {
        return perOwner;
    }

    @Override
    public Object descriptor() {
        enter("descriptor");
        return Map.of("owners", state.snapshot().size());
    }

    @Override
    public void attach(HubContext hub) {
        this.hub = hub;
        enter("attach");
    }

    @Override
    public void start() {
        enter("start");
    }

    @Override
    public void publicRoutes(Routes routes) {
        enter("routes");
        routes.get("/entries/{instance_id}", request -> {
            enter("get");
            return state.get(InstanceId.parse(request.path("instance_id")))
                    .orElseThrow(() -> new HubException(ErrorCode.NOT_FOUND, "no such entry"));
        });
        routes.post("/echo", request -> request.body(Entry.class));
    }

    @Override
    public void controlRoutes(Routes routes) {
        routes.post("/entries/{instance_id}", request -> {
            Authorization authorization = request.authorize();
            enter("authorized");
            return state.update(authorization, entry -> new Entry(entry.amount() + 1));
        });
        routes.delete("/", request -> null);
    }

    @Override
    public void admit(Registration<Entry> registration) {
        enter("admit");
    }

    @Override
    public String prepare(Registration<Entry> registration) {
        enter("prepare");
        staged.incrementAndGet();
        return "staged";
    }

    @Override
    public void undo(String prepared) {
        staged.decrementAndGet();
        enter("undo");
    }

    @Override
    public void commit(Registration<Entry> registration, Authorization authorization, String prepared) {
        state.commit(authorization, registration.payload().orElse(null));
        enter("commit");
        staged.decrementAndGet();
    }

    @Override
    public void onRegistered(Registration<Entry> registration, Authorization authorization) {
        enter("onRegistered");
    }

    @Override
    public void onRemoved(InstanceId owner, long incarnation) {
        state.remove(owner, incarnation);
        enter("onRemoved");
    }

    @Override
    public void shutdown() {
        enter("shutdown");
    }
}
