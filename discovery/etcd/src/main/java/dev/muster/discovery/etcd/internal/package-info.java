/** What the etcd backend and the hub's etcd store share. Not API. */
@NullMarked
package dev.muster.discovery.etcd.internal;

import org.jspecify.annotations.NullMarked;
