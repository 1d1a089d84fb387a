/** Discovery on etcd. With this module on the class path, {@code Registry.open} takes {@code etcd://}. */
@NullMarked
package dev.muster.discovery.etcd;

import org.jspecify.annotations.NullMarked;
