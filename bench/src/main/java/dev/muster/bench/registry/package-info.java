/** Benchmarks of the hub. Not API. */
@NullMarked
package dev.muster.bench.registry;

import org.jspecify.annotations.NullMarked;
