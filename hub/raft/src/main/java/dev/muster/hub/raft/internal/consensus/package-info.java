/** Apache Ratis, and the calls between members that share its port. */
@NullMarked
package dev.muster.hub.raft.internal.consensus;

import org.jspecify.annotations.NullMarked;
