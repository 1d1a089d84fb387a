/** The UCX transport. */
@NullMarked
package dev.muster.node.ucx;

import org.jspecify.annotations.NullMarked;
