/** Events, of this node and of others. */
@NullMarked
package dev.muster.node.runtime.internal.event;

import org.jspecify.annotations.NullMarked;
