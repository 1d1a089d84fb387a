/** The Consul backend's parts. Not API. */
@NullMarked
package dev.muster.discovery.consul.internal;

import org.jspecify.annotations.NullMarked;
