/** A {@link dev.muster.node.runtime.Node} serves and makes calls, and leaves without dropping one. */
@NullMarked
package dev.muster.node.runtime;

import org.jspecify.annotations.NullMarked;
