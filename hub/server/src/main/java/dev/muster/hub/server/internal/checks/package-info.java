/** The checks that the hub runs on static endpoints. */
@NullMarked
package dev.muster.hub.server.internal.checks;

import org.jspecify.annotations.NullMarked;
