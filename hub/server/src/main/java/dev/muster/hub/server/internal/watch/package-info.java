/** The catalog as the HTTP API shows it: JSON lists, watches and watch sessions. */
@NullMarked
package dev.muster.hub.server.internal.watch;

import org.jspecify.annotations.NullMarked;
