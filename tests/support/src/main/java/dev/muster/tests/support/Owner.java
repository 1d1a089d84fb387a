package dev.muster.tests.support;

import dev.muster.node.InstanceId;

/** One instance, making the base protocol's requests. The credential is null for none. */
public record Owner(Port control, String id, String credential) {
    public static final String HEADER = "x-velo-hub-credential";

    public InstanceId instanceId() {
        return InstanceId.parse(id);
    }

    public Owner with(String other) {
        return new Owner(control, id, other);
    }

    public String peerJson() {
        return "{'instance_id':'" + id + "','worker_address':[128]}";
    }

    public Answer tryRegister() {
        return tryRegister("{}");
    }

    public Answer tryRegister(String extensions) {
        return control.post(
                "/v1/instances", "{'peer':" + peerJson() + ",'extensions':" + extensions + "}", HEADER, credential);
    }

    public Owner register() {
        return register("{}");
    }

    public Owner register(String extensions) {
        return with(tryRegister(extensions).is(200).field("credential"));
    }

    public Answer heartbeat() {
        return send("POST", "/v1/instances/" + id + "/heartbeat");
    }

    public Answer unregister() {
        return send("DELETE", "/v1/instances/" + id);
    }

    public Answer membership(String method, String service) {
        return send(method, "/v1/services/" + service + "/instances/" + id);
    }

    public Answer lookUp() {
        return control.get("/v1/peers/instance/" + id);
    }

    public Answer send(String method, String path) {
        return control.send(method, path, null, HEADER, credential);
    }
}
