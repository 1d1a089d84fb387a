package dev.muster.tests.hub;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The protocol's tests again, on the memory store. The hub treats that one differently: it calls it on the request's
 * own thread, and answers heartbeats on the event loop. A test that sets faults or chooses its own store is tagged
 * {@code one-store}, and is left out here.
 */
@Tag("real-store")
class OnMemoryStoreTest {
    @Nested
    class Credentials extends CredentialsTest {
        Credentials() {
            useMemoryStore();
        }
    }

    @Nested
    class Endpoints extends EndpointsTest {
        Endpoints() {
            useMemoryStore();
        }
    }

    @Nested
    class Lifecycle extends LifecycleTest {
        Lifecycle() {
            useMemoryStore();
        }
    }

    @Nested
    class Limits extends LimitsTest {
        Limits() {
            useMemoryStore();
        }
    }

    @Nested
    class NothingIgnored extends NothingIgnoredTest {
        NothingIgnored() {
            useMemoryStore();
        }
    }

    @Nested
    class Probes extends ProbesTest {
        Probes() {
            useMemoryStore();
        }
    }

    @Nested
    class Routes extends RoutesTest {
        Routes() {
            useMemoryStore();
        }
    }

    @Nested
    class Services extends ServicesTest {
        Services() {
            useMemoryStore();
        }
    }

    @Nested
    @ParameterizedClass(name = "per owner: {0}")
    @ValueSource(booleans = {true, false})
    class Transaction extends TransactionTest {
        Transaction(boolean perOwner) {
            super(perOwner);
            useMemoryStore();
        }
    }

    @Nested
    class Withdrawal extends WithdrawalTest {
        Withdrawal() {
            useMemoryStore();
        }
    }
}
