/** The node's workings, whatever the transport. Not API. */
@NullMarked
package dev.muster.node.runtime.internal;

import org.jspecify.annotations.NullMarked;
