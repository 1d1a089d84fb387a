/** The etcd store's parts. Not API. */
@NullMarked
package dev.muster.hub.etcd.internal;

import org.jspecify.annotations.NullMarked;
