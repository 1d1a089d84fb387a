package dev.muster.hub.client.internal.registration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.internal.http.HubRequest;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WithdrawalRequestsTest {
    @Test
    void oneRequestOfALongWithdrawalEndsBeforeAProxysUsualTimeout() {
        Deadline deadline = Deadline.after(Duration.ofMinutes(3), () -> 0);

        HubRequest request = WithdrawalRequests.request("POST", "/withdraw", deadline, Duration.ofSeconds(60));

        assertThat(request.path()).isEqualTo("/withdraw?timeout_ms=20000&remaining_ms=180000");
    }
}
