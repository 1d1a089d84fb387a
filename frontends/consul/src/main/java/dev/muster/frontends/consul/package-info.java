/** With this module on the class path, a hub can serve Consul's HTTP API for services. */
@NullMarked
package dev.muster.frontends.consul;

import org.jspecify.annotations.NullMarked;
