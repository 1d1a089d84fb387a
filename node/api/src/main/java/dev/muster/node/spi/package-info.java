/** What carries a node's frames, and what tells it who its peers are. */
@NullMarked
package dev.muster.node.spi;

import org.jspecify.annotations.NullMarked;
