/** The contract suite of {@link dev.muster.node.spi.Transport}. */
@NullMarked
package dev.muster.node.testkit;

import org.jspecify.annotations.NullMarked;
