/** Payloads that one node holds and another pulls. */
@NullMarked
package dev.muster.node.runtime.internal.rendezvous;

import org.jspecify.annotations.NullMarked;
