/** Frames over stream sockets, on Netty. */
@NullMarked
package dev.muster.node.runtime.internal.socket;

import org.jspecify.annotations.NullMarked;
