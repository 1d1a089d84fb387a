package dev.muster.hub.client.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WithdrawalCallsTest {
    @Test
    void oneRequestOfALongWithdrawalEndsBeforeAProxysUsualTimeout() {
        Deadline deadline = Deadline.after(Duration.ofMinutes(3), () -> 0);

        HubRequest request = WithdrawalCalls.request("/withdraw", deadline, Duration.ofSeconds(60));

        assertThat(request.path()).isEqualTo("/withdraw?timeout_ms=20000&remaining_ms=180000");
    }
}
