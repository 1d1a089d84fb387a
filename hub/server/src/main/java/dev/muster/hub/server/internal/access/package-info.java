/** Who is calling, and what they may do. */
@NullMarked
package dev.muster.hub.server.internal.access;

import org.jspecify.annotations.NullMarked;
