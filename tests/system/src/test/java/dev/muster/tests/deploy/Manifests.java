package dev.muster.tests.deploy;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.muster.tests.support.Docs;
import io.kubernetes.client.common.KubernetesObject;
import io.kubernetes.client.openapi.JSON;
import io.kubernetes.client.openapi.models.V1ConfigMap;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1PodDisruptionBudget;
import io.kubernetes.client.openapi.models.V1Service;
import io.kubernetes.client.openapi.models.V1StatefulSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** Manifests, read strictly into the models that Kubernetes generates from its API's schemas. */
record Manifests(List<KubernetesObject> objects) {
    private static final Map<String, Class<? extends KubernetesObject>> MODELS = Map.of(
            "v1 ConfigMap", V1ConfigMap.class,
            "v1 Service", V1Service.class,
            "policy/v1 PodDisruptionBudget", V1PodDisruptionBudget.class,
            "apps/v1 StatefulSet", V1StatefulSet.class,
            "apps/v1 Deployment", V1Deployment.class);

    /** Every file of {@code deploy/kubernetes}, as one stream of documents. */
    static String shipped() throws IOException {
        List<String> texts = new ArrayList<>();
        try (Stream<Path> files = Files.list(Docs.ROOT.resolve("deploy/kubernetes"))) {
            for (Path file : files.sorted().toList()) {
                texts.add(Files.readString(file));
            }
        }
        return String.join("---\n", texts);
    }

    static Manifests parse(String yaml) {
        List<KubernetesObject> objects = new ArrayList<>();
        for (Object document : new Load(LoadSettings.builder().build()).loadAllFromString(yaml)) {
            objects.add(toModel(new Gson().toJsonTree(document).getAsJsonObject()));
        }
        return new Manifests(objects);
    }

    private static KubernetesObject toModel(JsonObject written) {
        String type = written.get("apiVersion").getAsString() + " "
                + written.get("kind").getAsString();
        if (!MODELS.containsKey(type)) {
            throw new IllegalArgumentException("no model for " + type);
        }
        KubernetesObject model = JSON.getGson().fromJson(written, MODELS.get(type));
        checkKept(type, written, JSON.getGson().toJsonTree(model));
        return model;
    }

    /** A model drops or converts some of what the API refuses, such as "3" for 3. So it must give back what it was given. */
    private static void checkKept(String path, JsonElement written, JsonElement kept) {
        if (written.isJsonObject() && kept instanceof JsonObject object) {
            written.getAsJsonObject()
                    .asMap()
                    .forEach((key, value) -> checkKept(path + "." + key, value, object.get(key)));
        } else if (written.isJsonArray() && kept != null && kept.isJsonArray()) {
            for (int i = 0; i < written.getAsJsonArray().size(); i++) {
                checkKept(
                        path + "[" + i + "]",
                        written.getAsJsonArray().get(i),
                        kept.getAsJsonArray().get(i));
            }
        } else if (!written.equals(kept)) {
            throw new IllegalArgumentException(path + " is " + written + ", but its model has " + kept);
        }
    }

    <T extends KubernetesObject> T get(Class<T> kind, String name) {
        return objects.stream()
                .filter(object -> kind.isInstance(object)
                        && object.getMetadata().getName().equals(name))
                .map(kind::cast)
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + kind.getSimpleName() + " named " + name));
    }
}
