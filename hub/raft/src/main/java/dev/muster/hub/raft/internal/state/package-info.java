/** The state that the log's entries alter, the same on every member. */
@NullMarked
package dev.muster.hub.raft.internal.state;

import org.jspecify.annotations.NullMarked;
