package dev.muster.tests;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.muster.hub.server.spi.StoreChange;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which module may know which, and what the public API may show. */
class ArchitectureTest {
    private static final JavaClasses MUSTER = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes/"))
            .importPackages("dev.muster");
    private static final String LIGHT =
            "java.. org.jspecify.. com.google.errorprone.annotations org.slf4j.. tools.jackson.core.. dev.muster.discovery dev.muster.discovery.spi dev.muster.discovery.internal..";
    private static final Map<String, String> ADAPTED = Map.of(
            "dev.muster.discovery.etcd",
            "io.etcd.",
            "dev.muster.discovery.redis",
            "io.lettuce.",
            "dev.muster.integrations.grpc",
            "io.grpc.",
            "dev.muster.integrations.micrometer",
            "io.micrometer.");
    private static final String NODE_API = " dev.muster.node dev.muster.node.spi dev.muster.node.internal";

    @ParameterizedTest
    @CsvSource({
        "dev.muster.discovery dev.muster.discovery.spi dev.muster.discovery.internal.. dev.muster.discovery.testkit, javax.net.ssl.. org.snakeyaml.engine.v2.api",
        "dev.muster.discovery.redis.., io.lettuce.. reactor.core.. io.netty.handler.ssl.. io.netty.resolver.. io.netty.util.. javax.net.ssl..",
        "dev.muster.discovery.consul.., javax.net.ssl..",
        "dev.muster.discovery.etcd.., io.etcd.. io.grpc.. io.netty.handler.ssl.. javax.net.ssl..",
        "dev.muster.hub.etcd.., dev.muster.hub.server.. dev.muster.hub.protocol.. dev.muster.discovery.etcd.. io.etcd.."
                + NODE_API,
        "dev.muster.hub.raft.., dev.muster.hub.server.. dev.muster.hub.protocol.. org.apache.ratis.. org.msgpack.. javax.net.ssl.."
                + NODE_API,
        NODE_API + ", org.msgpack.. com.dynatrace.hash4j..",
        "dev.muster.node.runtime.., io.netty.. org.msgpack.. com.fasterxml.jackson.annotation.. tools.jackson.. javax.net.ssl.."
                + NODE_API,
        "dev.muster.node.quic.., io.netty.. org.bouncycastle.. javax.net.ssl.. dev.muster.node.runtime.." + NODE_API,
        "dev.muster.node.grpc.., io.netty.. io.grpc.. com.google.protobuf.. dev.muster.node.runtime.." + NODE_API,
        "dev.muster.node.zmq.., io.netty.. dev.muster.node.runtime.." + NODE_API,
        "dev.muster.node.ucx.., io.netty.buffer.. org.openucx.. org.msgpack.. dev.muster.node.runtime.." + NODE_API,
        "dev.muster.hub.protocol.., " + NODE_API,
        "dev.muster.hub.client.., javax.net.ssl.. dev.muster.hub.protocol.." + NODE_API,
        "dev.muster.hub.server.., javax.net.ssl.. dev.muster.hub.protocol.. dev.muster.node.. io.netty.. tools.jackson.. org.snakeyaml.. io.micrometer.. dev.muster.integrations.micrometer",
        "dev.muster.frontends.xds.., dev.muster.hub.server.. dev.muster.hub.protocol.. io.envoyproxy.. io.grpc.. com.google.protobuf.. io.netty.. javax.net.ssl.."
                + NODE_API,
        "dev.muster.frontends.dns.., dev.muster.hub.server.. dev.muster.hub.protocol.. org.xbill.. io.netty..",
        "dev.muster.frontends.consul.., dev.muster.hub.server.. dev.muster.hub.protocol.. io.netty.handler.codec.http.. io.netty.util..",
        "dev.muster.frontends.eureka.., dev.muster.hub.server.. dev.muster.hub.protocol.. io.netty.handler.codec.http.. io.netty.util.. javax.xml..",
        "dev.muster.integrations.grpc.., io.grpc..",
        "dev.muster.integrations.micrometer, io.micrometer.. dev.muster.node dev.muster.node.spi dev.muster.node.runtime"
    })
    void arrowsRunOneWayAndTheLightModulesStayLight(String module, String others) {
        classes()
                .that(resideInAnyPackage(module.split(" ")))
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(
                                String.join(" ", LIGHT, module, others).strip().split(" +"))
                        .or(resideInAPackage("")))
                .check(MUSTER);
    }

    /** A cycle cannot span modules, since Maven forbids that, so this checks each module by itself. */
    @Test
    void theInternalPackagesOfAModuleFormNoCycle() {
        JavaClasses internal = MUSTER.that(resideInAPackage("..internal.."));
        slices().matching("dev.muster.(**)").should().beFreeOfCycles().check(internal);
    }

    @Test
    void theHubsCatalogAndCallersKnowNoProtocol() {
        noClasses()
                .that(resideInAnyPackage("..hub.server.internal.catalog", "..hub.server.internal.callers"))
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                        "io.netty..",
                        "tools.jackson..",
                        "..internal.json",
                        "..hub.protocol.internal",
                        "..hub.server.internal.http"))
                .check(MUSTER);
    }

    @Test
    void onlyTheStoresListenerAltersTheHubsCatalog() {
        assertThat(MUSTER.get("dev.muster.hub.server.internal.catalog.Catalog")
                        .getMethod("apply", StoreChange.class)
                        .getAccessesToSelf())
                .extracting(call -> call.getOriginOwner().getSimpleName() + "."
                        + call.getOrigin().getName())
                .containsExactly("HubReplica.changed");
    }

    @Test
    void noPublicSignatureShowsAnInternalOrThirdPartyType() {
        List<JavaMember> api = MUSTER.stream()
                .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                .filter(type -> !type.getPackageName().matches(".*\\.(internal|cli|examples|tests)\\b.*"))
                .flatMap(type -> type.getMembers().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC)
                        || member.getModifiers().contains(JavaModifier.PROTECTED))
                .toList();
        assertThat(api)
                .hasSizeGreaterThan(200)
                .allSatisfy(member -> assertThat(member.getAllInvolvedRawTypes())
                        .as(member.getFullName())
                        .filteredOn(type -> !type.isPrimitive())
                        .extracting(JavaClass::getName)
                        .allMatch(name -> name.matches("javax?\\..*|dev\\.muster\\.(?!.*internal).*")
                                || name.startsWith(
                                        ADAPTED.getOrDefault(member.getOwner().getPackageName(), "none"))));
    }
}
