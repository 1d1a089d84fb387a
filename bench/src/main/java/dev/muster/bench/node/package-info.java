/** Benchmarks of the node. Not API. */
@NullMarked
package dev.muster.bench.node;

import org.jspecify.annotations.NullMarked;
