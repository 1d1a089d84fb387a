package dev.muster.discovery.etcd.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Answers that a test cannot draw from a real etcd, as its sources word them. */
class EtcdFailureTest {
    @ParameterizedTest
    @CsvSource({
        "RESOURCE_EXHAUSTED, etcdserver: too many requests, UNREACHABLE",
        "RESOURCE_EXHAUSTED, etcdserver: mvcc: database space exceeded, REFUSED",
        "INVALID_ARGUMENT, etcdserver: revision of auth store is old, LOGGED_OUT",
        "UNKNOWN, auth: revision in header is old, LOGGED_OUT",
        "UNKNOWN, etcdserver: mvcc: database space exceeded, REFUSED",
        "UNKNOWN, etcdserver: mvcc: required revision has been compacted, COMPACTED",
        "UNKNOWN, etcdserver: requested lease not found, LEASE_GONE",
        "UNAVAILABLE, etcdserver: leader changed, UNREACHABLE"
    })
    void onlyWhatWillNotPassByItselfIsARefusal(Status.Code code, String text, EtcdFailure.Kind kind) {
        assertThat(EtcdFailure.of("etcd", code.toStatus().withDescription(text).asException())
                        .kind())
                .isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource({
        "UNAVAILABLE, etcdserver: rpc not supported for learner",
        "FAILED_PRECONDITION, etcdserver: rpc not supported for learner",
        "FAILED_PRECONDITION, etcdserver: not capable",
        "FAILED_PRECONDITION, etcdserver: not leader",
        "FAILED_PRECONDITION, etcdserver: cluster ID mismatch",
        "NOT_FOUND, etcdserver: member not found",
        "UNAVAILABLE, etcdserver: no leader",
        "UNAVAILABLE, etcdserver: server stopped",
        "UNAVAILABLE, 'etcdserver: request timed out, waiting for the applied index took too long'",
        "DATA_LOSS, etcdserver: corrupt cluster",
        "CANCELLED, etcdserver: request canceled",
        "UNKNOWN, not a primary lessor",
        "RESOURCE_EXHAUSTED, 'Bandwidth exhausted, debug data: too_many_pings'",
        "UNIMPLEMENTED, unknown service etcdserverpb.KV"
    })
    void whatAnotherMemberWouldNotAnswerLeadsToTheNextAlsoInALogin(Status.Code code, String text) {
        Exception answer = code.toStatus().withDescription(text).asException();
        Exception toALogin = Status.UNAUTHENTICATED.withCause(answer).asException();

        assertThat(EtcdFailure.of("etcd", answer).isOfOneMember()).isTrue();
        assertThat(EtcdFailure.of("etcd", toALogin).isOfOneMember()).isTrue();
    }
}
