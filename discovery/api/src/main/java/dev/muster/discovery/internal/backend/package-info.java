/** A registry on an outside server, such as etcd, Consul or Redis. Not API. */
@NullMarked
package dev.muster.discovery.internal.backend;

import org.jspecify.annotations.NullMarked;
