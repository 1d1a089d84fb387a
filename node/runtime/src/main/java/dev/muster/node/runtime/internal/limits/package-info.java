/** The bounds on a node's memory, and how peers share them. */
@NullMarked
package dev.muster.node.runtime.internal.limits;

import org.jspecify.annotations.NullMarked;
