/** QUIC on Netty. */
@NullMarked
package dev.muster.node.quic.internal;

import org.jspecify.annotations.NullMarked;
