/** Consul's HTTP API for services, on the hub. */
@NullMarked
package dev.muster.frontends.consul.internal;

import org.jspecify.annotations.NullMarked;
