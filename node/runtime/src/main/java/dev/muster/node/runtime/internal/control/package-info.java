/** The protocol's own messages, on which streams, events and rendezvous are built. */
@NullMarked
package dev.muster.node.runtime.internal.control;

import org.jspecify.annotations.NullMarked;
