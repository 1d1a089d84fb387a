/** The data path on which all streams between two nodes share batches. */
@NullMarked
package dev.muster.node.runtime.internal.mux;

import org.jspecify.annotations.NullMarked;
