/** What the log and a snapshot hold, and their bytes. Stored data depends on every order and number here. */
@NullMarked
package dev.muster.hub.raft.internal.format;

import org.jspecify.annotations.NullMarked;
