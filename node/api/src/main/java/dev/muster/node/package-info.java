/** How a peer is named, reached and called. */
@NullMarked
package dev.muster.node;

import org.jspecify.annotations.NullMarked;
