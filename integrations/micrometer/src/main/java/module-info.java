/** Micrometer's meters and observations for Muster. */
module dev.muster.integrations.micrometer {
    requires transitive dev.muster.discovery;
    requires transitive micrometer.core;
    requires transitive micrometer.observation;
    requires micrometer.commons;
    requires static transitive dev.muster.node.runtime;

    exports dev.muster.integrations.micrometer;
}
