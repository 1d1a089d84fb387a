/** The hub's durable store. With this module on the class path, a hub's {@code store} can be an {@code etcd://} URI. */
@NullMarked
package dev.muster.hub.etcd;

import org.jspecify.annotations.NullMarked;
