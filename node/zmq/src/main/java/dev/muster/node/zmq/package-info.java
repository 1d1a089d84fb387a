/** The ZeroMQ transport. */
@NullMarked
package dev.muster.node.zmq;

import org.jspecify.annotations.NullMarked;
