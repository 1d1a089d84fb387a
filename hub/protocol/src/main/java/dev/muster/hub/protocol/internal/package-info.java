/** Paths and bodies, shared by Muster's server and client. The HTTP API is stable; these classes are not. */
@NullMarked
package dev.muster.hub.protocol.internal;

import org.jspecify.annotations.NullMarked;
