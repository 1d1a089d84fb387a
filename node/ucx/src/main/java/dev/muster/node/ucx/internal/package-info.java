/** Frames and remote reads over jucx. */
@NullMarked
package dev.muster.node.ucx.internal;

import org.jspecify.annotations.NullMarked;
