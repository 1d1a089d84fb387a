/** The graceful shutdown, and its exchanges with peers. */
@NullMarked
package dev.muster.node.runtime.internal.shutdown;

import org.jspecify.annotations.NullMarked;
