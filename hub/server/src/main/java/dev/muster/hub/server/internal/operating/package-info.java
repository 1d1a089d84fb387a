/** The operators' commands, in any protocol, and how their rules are stored. */
@NullMarked
package dev.muster.hub.server.internal.operating;

import org.jspecify.annotations.NullMarked;
