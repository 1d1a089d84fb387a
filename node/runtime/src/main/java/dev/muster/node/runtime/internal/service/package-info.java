/** The services that a node serves and calls, in its registry. */
@NullMarked
package dev.muster.node.runtime.internal.service;

import org.jspecify.annotations.NullMarked;
