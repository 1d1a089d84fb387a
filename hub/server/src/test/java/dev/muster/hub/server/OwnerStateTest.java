package dev.muster.hub.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.hub.protocol.HubException;
import dev.muster.node.InstanceId;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class OwnerStateTest {
    private record Granted(InstanceId owner, long incarnation, UUID epoch) implements Authorization {}

    private final InstanceId owner = InstanceId.random();
    private final Granted first = new Granted(owner, 1, UUID.randomUUID());
    private final Granted second = new Granted(owner, 2, UUID.randomUUID());
    private final OwnerState<String> state = new OwnerState<>();

    @Test
    void lateWorkOfAnEarlierRegistrationChangesNothing() {
        state.commit(first, "first");
        state.commit(second, "second");
        assertThatThrownBy(() -> state.update(first, text -> "late")).isInstanceOf(HubException.class);
        state.remove(owner, 1);
        assertThat(state.update(second, text -> text + "!")).isEqualTo("second!");
        state.remove(owner, 3);
        assertThat(state.snapshot()).isEmpty();
    }

    @Test
    void committingNothingDropsWhatTheOwnerHad() {
        state.commit(first, "first");
        state.commit(second, null);
        assertThat(state.get(owner)).isEmpty();
    }
}
