/** Other nodes: the connections to them, greetings, and the calls that await their answers. */
@NullMarked
package dev.muster.node.runtime.internal.peer;

import org.jspecify.annotations.NullMarked;
