/** The data folder: whose it is, and whether its files are whole. */
@NullMarked
package dev.muster.hub.raft.internal.folder;

import org.jspecify.annotations.NullMarked;
