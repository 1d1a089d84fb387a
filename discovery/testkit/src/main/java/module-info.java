/** The conformance check of the discovery contract. */
module dev.muster.discovery.testkit {
    requires transitive dev.muster.discovery;

    exports dev.muster.discovery.testkit;
}
