/** The hub's store on disk, alone or as a cluster. With this module on the class path, a hub's {@code store} can be {@code disk}. */
@NullMarked
package dev.muster.hub.raft;

import org.jspecify.annotations.NullMarked;
