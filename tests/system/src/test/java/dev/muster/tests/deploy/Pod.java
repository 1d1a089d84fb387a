package dev.muster.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import io.kubernetes.client.openapi.models.V1ConfigMap;
import io.kubernetes.client.openapi.models.V1Container;
import io.kubernetes.client.openapi.models.V1EnvVar;
import io.kubernetes.client.openapi.models.V1PodSpec;
import io.kubernetes.client.openapi.models.V1Volume;
import io.kubernetes.client.openapi.models.V1VolumeMount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a pod's container as a process, with the arguments and variables of its manifest. Three things differ: its absolute
 * paths are under a folder of its own, it binds its loopback address in place of 0.0.0.0, and a hosts file is its DNS.
 */
final class Pod {
    private static final Pattern ABSOLUTE_PATH = Pattern.compile("(?<=^|[= ])/[\\w./-]+");
    private static final Pattern REFERENCE = Pattern.compile("\\$\\((\\w+)\\)");

    final String name;
    final String address;
    final V1Container container;
    private final Namespace namespace;
    private final Path root;
    private final Map<String, String> variables = new HashMap<>();

    /** What pods share. */
    record Namespace(Manifests manifests, Secrets secrets, Path launcher, Path hostsFile, Path folder) {}

    /** A pod finds the files that an earlier one of its name left. */
    Pod(Namespace namespace, V1PodSpec spec, String name, String address) throws IOException {
        this.namespace = namespace;
        this.name = name;
        this.address = address;
        container = spec.getContainers().getFirst();
        root = namespace.folder().resolve(name);
        for (V1VolumeMount mount : container.getVolumeMounts()) {
            Path folder = Files.createDirectories(Path.of(root + mount.getMountPath()));
            for (V1Volume volume : spec.getVolumes()) {
                if (volume.getName().equals(mount.getName())) {
                    fill(folder, volume);
                }
            }
        }
        for (V1EnvVar variable : container.getEnv()) {
            variables.put(variable.getName(), valueOf(variable));
        }
        variables.put("JAVA_TOOL_OPTIONS", "-Djdk.net.hosts.file=" + namespace.hostsFile());
    }

    private void fill(Path folder, V1Volume volume) throws IOException {
        if (volume.getSecret() != null) {
            for (Path file : namespace.secrets().filesOf(volume.getSecret().getSecretName())) {
                Files.copy(file, folder.resolve(file.getFileName()), StandardCopyOption.REPLACE_EXISTING);
            }
        } else if (volume.getConfigMap() != null) {
            V1ConfigMap files = namespace
                    .manifests()
                    .get(V1ConfigMap.class, volume.getConfigMap().getName());
            for (Map.Entry<String, String> file : files.getData().entrySet()) {
                Files.writeString(folder.resolve(file.getKey()), relocate(file.getValue()));
            }
        }
    }

    private String valueOf(V1EnvVar variable) {
        if (variable.getValueFrom() == null) {
            return expand(variable.getValue());
        }
        return switch (variable.getValueFrom().getFieldRef().getFieldPath()) {
            case "metadata.name" -> name;
            case "status.podIP" -> address;
            default -> throw new AssertionError("no value for " + variable);
        };
    }

    /** As in Kubernetes, a reference sees only the variables before it. */
    private String expand(String text) {
        return REFERENCE
                .matcher(relocate(text))
                .replaceAll(found -> Matcher.quoteReplacement(variables.getOrDefault(found.group(1), found.group())));
    }

    private String relocate(String text) {
        return ABSOLUTE_PATH.matcher(text.replace("0.0.0.0", address)).replaceAll(path -> {
            assertThat(container.getVolumeMounts())
                    .as("a volume that holds %s", path.group())
                    .anyMatch(mount -> Path.of(path.group()).startsWith(mount.getMountPath()));
            return Matcher.quoteReplacement(root + path.group());
        });
    }

    int port(String portName) {
        return container.getPorts().stream()
                .filter(port -> port.getName().equals(portName))
                .findFirst()
                .orElseThrow()
                .getContainerPort();
    }

    Child start() {
        return exec(container.getArgs().stream().map(this::expand).toList());
    }

    /** Runs the muster command in this pod, as {@code kubectl exec} would. */
    Child exec(List<String> args) {
        List<String> command = new ArrayList<>(List.of(namespace.launcher().toString()));
        command.addAll(args);
        return Installation.start(command, variables);
    }
}
