/** The transport contract suite. */
module dev.muster.node.testkit {
    requires transitive dev.muster.node;
    requires transitive org.junit.jupiter.api;
    requires org.awaitility;
    requires dev.muster.node.runtime;
    requires org.assertj.core;

    exports dev.muster.node.testkit;

    opens dev.muster.node.testkit;
}
