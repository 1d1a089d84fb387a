/** The QUIC transport. */
@NullMarked
package dev.muster.node.quic;

import org.jspecify.annotations.NullMarked;
