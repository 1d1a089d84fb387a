/** Benchmarks. Not API. */
@NullMarked
package dev.muster.bench;

import org.jspecify.annotations.NullMarked;
