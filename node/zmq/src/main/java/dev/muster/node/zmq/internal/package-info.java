/** Frames over JeroMQ. */
@NullMarked
package dev.muster.node.zmq.internal;

import org.jspecify.annotations.NullMarked;
