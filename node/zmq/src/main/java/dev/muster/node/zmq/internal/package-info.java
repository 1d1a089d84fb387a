/** ZeroMQ's wire protocol, ZMTP 3.0, on the node's own sockets. JeroMQ is not used, since its threads spin for a whole time slice
 * when one wakes another on the same core, and it can neither limit its connections nor say when a message has left. */
@NullMarked
package dev.muster.node.zmq.internal;

import org.jspecify.annotations.NullMarked;
