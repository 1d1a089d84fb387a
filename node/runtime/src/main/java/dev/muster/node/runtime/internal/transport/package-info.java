/** What every transport shares: the queue of a connection, its claims, and its orderly end. */
@NullMarked
package dev.muster.node.runtime.internal.transport;

import org.jspecify.annotations.NullMarked;
