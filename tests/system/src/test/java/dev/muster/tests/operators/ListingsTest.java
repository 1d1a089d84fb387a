package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ListingsTest extends OperatorFixture {
    @BeforeEach
    void register() {
        start();
        plain("api", endpoint("10.0.0.1", 80) + ",'metadata':{'zone':'EU-1'}");
        plain("api", endpoint("10.0.0.2", 80));
        plain(
                "web",
                endpoint("::1", 81)
                        + ",'id':'six','metadata':{'zone':'eu-2','a.b':'dot','a_b':'exact','a~b':'tilde','__scheme__':'x'}");
        newOwner().register("{'services':['web']}");
    }

    private List<String> found(String query) {
        return open.get("/v1/endpoints?" + query).is(200).json().get("matches").findValuesAsString("host");
    }

    @Test
    void aSearchNeedsEveryWordAndIsPagedAcrossServices() {
        assertThat(found("search=ZONE%3Deu-1")).containsExactly("10.0.0.1");
        assertThat(found("search=zone%3Deu")).isEmpty();
        assertThat(found("search=zone%3D+eu")).containsExactly("10.0.0.1", "::1");
        assertThat(found("search=eu+six")).containsExactly("::1");
        assertThat(found("search=.*")).isEmpty();
        assertThat(found("search=:8&offset=1&limit=2")).containsExactly("10.0.0.2", "::1");
        open.get("/v1/endpoints?service=api&limit=0")
                .isJson(
                        "{'service_total':2,'services':[{'name':'api','endpoints':2},{'name':'web','endpoints':2}],'total':2,'matches':[]}");
        open.get("/v1/endpoints?limit=1001").isError(400, "bad_request").says("limit");
        open.get("/v1/endpoints?serach=x").isError(400, "bad_request").says("serach");
    }

    @Test
    void targetsAreWhatCanBeDialledAndMetadataSetsNoLabelOfPrometheuss() {
        assertThat(open.get("/v1/prometheus/targets").json()).hasSize(3);
        open.get("/v1/prometheus/targets?service=web").isJson("""
                [{'targets':['[::1]:81'],'labels':{'service':'web','__meta_muster_service':'web','__meta_muster_id':'six',
                  '__meta_muster_weight':'100','__meta_muster_kind':'plain','__meta_muster_metadata_zone':'eu-2',
                  '__meta_muster_metadata_a_b':'exact','__meta_muster_metadata___scheme__':'x'}}]""");
        open.get("/v1/prometheus/targets?service=none").isJson("[]");
    }
}
