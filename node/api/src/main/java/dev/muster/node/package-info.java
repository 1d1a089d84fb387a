/** How a peer is named and reached, in the encodings of velo's wire protocol. */
@NullMarked
package dev.muster.node;

import org.jspecify.annotations.NullMarked;
