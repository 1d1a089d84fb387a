/** A node's counters, and its default tracer. */
@NullMarked
package dev.muster.node.runtime.internal.observe;

import org.jspecify.annotations.NullMarked;
