/** Who follows which service, and what a withdrawal may say about them. Nothing here knows a protocol. */
@NullMarked
package dev.muster.hub.server.internal.callers;

import org.jspecify.annotations.NullMarked;
