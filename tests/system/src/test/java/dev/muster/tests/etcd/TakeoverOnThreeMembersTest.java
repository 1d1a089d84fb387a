package dev.muster.tests.etcd;

import org.junit.jupiter.api.Tag;

@Tag("long")
class TakeoverOnThreeMembersTest extends TakeoverTest {
    @Override
    int members() {
        return 3;
    }
}
