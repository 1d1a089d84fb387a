package dev.muster.hub.client.internal.registration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.hub.client.internal.registration.RegistrationState.Action;
import dev.muster.hub.client.internal.registration.RegistrationState.Credential;
import dev.muster.hub.client.internal.registration.RegistrationState.Goal;
import dev.muster.hub.client.internal.registration.RegistrationState.Step;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistrationStateTest {
    private static final UUID KEY = UUID.randomUUID();
    private static final Credential OLD = credential();
    private static final Credential NEW = credential();

    private static Credential credential() {
        return new Credential(InstanceId.random(), UUID.randomUUID(), UUID.randomUUID());
    }

    private static HubInfoBody hub(String... features) {
        return new HubInfoBody(
                UUID.randomUUID(), Optional.empty(), 1, List.of(), List.of(features), Duration.ofSeconds(7));
    }

    /** Each step is shown with the credential that it presents, and the last with the one that is left. */
    @ParameterizedTest(name = "{0}: {1}, {2}")
    @CsvSource(delimiter = '|', textBlock = """
            plain          | REGISTER | OK                         | REGISTER, STOP new
            plain          | REGISTER | PRESENT                    | REGISTER, STOP
            plain          | REGISTER | REGISTER_AGAIN OK          | REGISTER, REGISTER, STOP new
            plain          | REGISTER | ANSWER_LOST BUSY OK        | REGISTER, REGISTER, REGISTER, STOP new
            plain          | REGISTER | BUSY BUSY BUSY BUSY        | REGISTER, REGISTER, REGISTER, REGISTER, FAIL
            plain held     | REGISTER | BAD_CREDENTIAL             | REGISTER old, STOP
            plain held     | REGISTER | REGISTER_AGAIN             | REGISTER old, STOP
            plain held     | REGISTER | RECOVERED OK               | REGISTER old, REGISTER old, STOP new
            plain held     | REGISTER | NOT_FOUND                  | REGISTER old, FAIL old
            plain held     | KEEP     | NOT_FOUND                  | SEND old, STOP
            plain held     | KEEP     | BAD_CREDENTIAL             | SEND old, STOP
            plain held     | KEEP     | BUSY OTHER                 | SEND old, SEND old, FAIL old
            plain held     | KEEP     | ANSWER_LOST                | SEND old, FAIL old
            plain held     | KEEP     | RECOVERED OK               | SEND old, REGISTER old, STOP new
            plain doubtful | KEEP     | BAD_CREDENTIAL OK          | SEND old, REGISTER old, STOP new
            plain held     | LEAVE    | NOT_FOUND                  | SEND old, STOP
            plain held     | LEAVE    | RECOVERED PRESENT          | SEND old, REGISTER, STOP
            plain held     | LEAVE    | RECOVERED OK RECOVERED     | SEND old, REGISTER, SEND new, FAIL new
            plain held     | LEAVE    | RECOVERED OK BUSY          | SEND old, REGISTER, SEND new, SEND new
            plain doubtful | LEAVE    | BAD_CREDENTIAL OK OTHER    | SEND old, REGISTER, SEND new, FAIL new
            plain          | CALL     |                            | STOP
            peer           | REGISTER | BAD_CREDENTIAL             | REGISTER, FAIL
            peer held      | REGISTER | OTHER                      | REGISTER old, FAIL old
            peer held      | REGISTER | BAD_CREDENTIAL OK          | REGISTER old, REGISTER, STOP new
            peer held      | REGISTER | REGISTER_AGAIN OTHER       | REGISTER old, REGISTER, FAIL
            peer held      | REGISTER | ANSWER_LOST OK             | REGISTER old, REGISTER old, STOP new
            peer held rust | REGISTER | ANSWER_LOST                | REGISTER old, FAIL
            peer           | KEEP     | OK                         | REGISTER, STOP new
            peer held      | KEEP     | NOT_FOUND OK               | SEND old, REGISTER, STOP new
            peer held      | KEEP     | BAD_CREDENTIAL OK          | SEND old, REGISTER, STOP new
            peer held      | KEEP     | RECOVERED OK               | SEND old, REGISTER old, STOP new
            peer held      | KEEP     | OTHER                      | SEND old, FAIL old
            peer           | LEAVE    |                            | STOP
            peer doubtful  | LEAVE    | BAD_CREDENTIAL             | SEND old, STOP
            peer held      | LEAVE    | RECOVERED                  | SEND old, FAIL old
            peer held      | CALL     | NOT_FOUND                  | SEND old, FAIL old
            peer held      | CALL     | BUSY                       | SEND old, FAIL old
            peer held      | CALL     | BAD_CREDENTIAL             | SEND old, FAIL
            """)
    void recovers(String start, Goal goal, String answers, String steps) {
        boolean inDoubt = start.contains("doubtful");
        RegistrationState state = new RegistrationState(
                start.contains("peer"), KEY, inDoubt || start.contains("held") ? OLD : null, inDoubt);
        state.onHubInfo(start.contains("rust") ? hub() : hub(Wire.FEATURE_ATTEMPT_KEY));
        Step step = state.begin(goal);
        List<String> shown = new ArrayList<>(List.of(show(step)));
        for (String answer : answers == null ? new String[0] : answers.split(" ", -1)) {
            step = answer.equals("OK") ? state.onRegistered(step, NEW) : state.onFailure(step, Failure.valueOf(answer));
            shown.add(show(step));
        }
        assertThat(String.join(", ", shown)).isEqualTo(steps);
        assertThat(state.credential()).isEqualTo(step.credential());
    }

    private static String show(Step step) {
        return step.action()
                + (step.credential() == null ? "" : step.credential().equals(OLD) ? " old" : " new");
    }

    @ParameterizedTest
    @CsvSource({
        "NOT_FOUND, expired, NOT_FOUND",
        "UNAUTHORIZED, expired, BAD_CREDENTIAL",
        "UNAUTHORIZED, replaced, BAD_CREDENTIAL",
        "UNAUTHORIZED, token, OTHER",
        "UNAUTHORIZED, forbidden, OTHER",
        "CONFLICT, present, PRESENT",
        "CONFLICT, replaced, OTHER",
        "UNAVAILABLE, limit, OTHER"
    })
    void readsTheHubsReason(ErrorCode code, String reason, Failure failure) {
        assertThat(Failure.of(new HubException(code, "m").withReason(reason))).isEqualTo(failure);
    }

    @Test
    void aLostAnswerLeavesDoubtUntilARegistrationIsAnswered() {
        RegistrationState state = new RegistrationState(false, KEY, null, false);
        assertThat(state.onHubInfo(hub())).isNull();
        assertThat(state.onHubInfo(hub(Wire.FEATURE_ATTEMPT_KEY))).isEqualTo(KEY);
        Step retry = state.onFailure(state.begin(Goal.REGISTER), Failure.ANSWER_LOST);
        assertThat(retry.retries()).isOne();
        assertThat(state.isInDoubt()).isTrue();
        state.onRegistered(retry, NEW);
        assertThat(state.isInDoubt()).isFalse();
    }

    @Test
    void aLateRefusalOfAnEarlierCredentialSparesTheNewOne() {
        RegistrationState state = new RegistrationState(true, KEY, OLD, false);
        Step call = state.begin(Goal.CALL);
        state.onRegistered(state.begin(Goal.REGISTER), NEW);
        assertThat(state.onFailure(call, Failure.BAD_CREDENTIAL).action()).isEqualTo(Action.FAIL);
        assertThat(state.credential()).isEqualTo(NEW);
    }

    @Test
    void aPeerThatIsLockedOutFailsItsProbesSoThatItsEntryIsEvicted() {
        RegistrationState state = new RegistrationState(true, KEY, null, false);
        assertThat(state.passesProbe(false)).isFalse();
        assertThat(state.passesProbe(true)).isTrue();
        state.onFailure(state.begin(Goal.REGISTER), Failure.BAD_CREDENTIAL);
        assertThat(state.passesProbe(true)).isFalse();
        state.onRegistered(state.begin(Goal.REGISTER), NEW);
        assertThat(state.passesProbe(false)).isTrue();
    }

    @Test
    void onlyAnotherHubThanTheOneThatGaveTheCredentialIsNew() {
        RegistrationState state = new RegistrationState(true, KEY, OLD, false);
        assertThat(state.isNewHub(OLD.hubId())).isFalse();
        assertThat(state.isNewHub(NEW.hubId())).isTrue();
        state.forget();
        assertThat(state.isNewHub(NEW.hubId())).isFalse();
    }
}
