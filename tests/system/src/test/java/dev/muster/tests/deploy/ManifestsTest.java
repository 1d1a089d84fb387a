package dev.muster.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.kubernetes.client.openapi.models.V1ContainerPort;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1DeploymentSpec;
import io.kubernetes.client.openapi.models.V1PodDisruptionBudget;
import io.kubernetes.client.openapi.models.V1Service;
import io.kubernetes.client.openapi.models.V1ServiceSpec;
import io.kubernetes.client.openapi.models.V1StatefulSet;
import io.kubernetes.client.openapi.models.V1StatefulSetSpec;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Kubernetes manifests fit the API, and each other. */
class ManifestsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "publishNotReadyAddresses: | publishUnreadyAddresses: | publishUnreadyAddresses",
                "readOnlyRootFilesystem:   | readOnlyRootFileSystem:  | readOnlyRootFileSystem",
                "accessModes:              | accessMode:              | accessMode",
                "replicas: 3               | replicas: \"3\"          | spec.replicas",
                "replicas: 3               | replicas: three          | three",
                "runAsNonRoot: true        | runAsNonRoot: \"true\"   | runAsNonRoot",
                "value: /var/lib/muster    | value: 7                 | .value",
                "[ReadWriteOnce]           | ReadWriteOnce            | accessModes",
                "memory: 1Gi               | memory: 1GB              | parse suffix",
                "name: tmp, mountPath: /tmp | name: tmp               | mountPath",
                "policy/v1                 | policy/v1beta1           | policy/v1beta1"
            })
    void anUnknownFieldAWrongTypeOrAMissingFieldIsRefused(String right, String wrong, String complaint)
            throws IOException {
        String spoilt = Manifests.shipped().replace(right, wrong);
        assertThatThrownBy(() -> Manifests.parse(spoilt)).hasMessageContaining(complaint);
    }

    @Test
    void theMembersStartTogetherAndCanFindEachOtherBeforeTheyAreReady() throws IOException {
        Manifests manifests = Manifests.parse(Manifests.shipped());
        V1StatefulSetSpec hubs = manifests.get(V1StatefulSet.class, "muster").getSpec();
        assertThat(hubs.getPodManagementPolicy()).isEqualTo("Parallel");
        V1ServiceSpec members =
                manifests.get(V1Service.class, hubs.getServiceName()).getSpec();
        assertThat(members.getClusterIP()).isEqualTo("None");
        assertThat(members.getPublishNotReadyAddresses()).isTrue();
        assertThat(manifests.get(V1Service.class, "muster").getSpec().getPublishNotReadyAddresses())
                .isNotEqualTo(true);
    }

    @Test
    void selectorsAndPortsAreThoseOfThePods() throws IOException {
        Manifests manifests = Manifests.parse(Manifests.shipped());
        V1StatefulSetSpec hubs = manifests.get(V1StatefulSet.class, "muster").getSpec();
        Map<String, String> labels = hubs.getTemplate().getMetadata().getLabels();
        assertThat(hubs.getSelector().getMatchLabels()).isEqualTo(labels);
        for (String name : List.of("muster", "muster-members")) {
            V1ServiceSpec service = manifests.get(V1Service.class, name).getSpec();
            assertThat(service.getSelector()).isEqualTo(labels);
            assertThat(service.getPorts())
                    .isNotEmpty()
                    .allSatisfy(port -> assertThat(hubs.getTemplate()
                                    .getSpec()
                                    .getContainers()
                                    .getFirst()
                                    .getPorts())
                            .extracting(V1ContainerPort::getName, V1ContainerPort::getContainerPort)
                            .contains(tuple(port.getName(), port.getPort())));
        }
        var budget = manifests.get(V1PodDisruptionBudget.class, "muster").getSpec();
        assertThat(budget.getSelector().getMatchLabels()).isEqualTo(labels);
        assertThat(budget.getMaxUnavailable().getIntValue()).isPositive().isLessThan((hubs.getReplicas() + 1) / 2);
        V1DeploymentSpec greeter = manifests.get(V1Deployment.class, "greeter").getSpec();
        assertThat(greeter.getSelector().getMatchLabels())
                .isEqualTo(greeter.getTemplate().getMetadata().getLabels())
                .isNotEqualTo(labels);
    }
}
