/** Discovery on Consul. With this module on the class path, {@code Registry.open} takes {@code consul://}. */
@NullMarked
package dev.muster.discovery.consul;

import org.jspecify.annotations.NullMarked;
