/** Runs one member: its proposals, its contact with the leader, and its place in the cluster. */
@NullMarked
package dev.muster.hub.raft.internal;

import org.jspecify.annotations.NullMarked;
