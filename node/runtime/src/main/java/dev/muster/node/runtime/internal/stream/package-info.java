/** Anchors, senders, and what is the same for every data path between them. */
@NullMarked
package dev.muster.node.runtime.internal.stream;

import org.jspecify.annotations.NullMarked;
