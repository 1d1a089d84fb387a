/** For testing hub stores, and extensions against a failing store. */
module dev.muster.hub.testkit {
    requires transitive dev.muster.hub.server;
    requires transitive org.junit.jupiter.api;
    requires org.assertj.core;

    exports dev.muster.hub.testkit;

    opens dev.muster.hub.testkit;
}
