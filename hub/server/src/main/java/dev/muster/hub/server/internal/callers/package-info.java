/** Who follows which service, and what a withdrawal may say about them. Nothing here does I/O or reads a clock. */
@NullMarked
package dev.muster.hub.server.internal.callers;

import org.jspecify.annotations.NullMarked;
