/** Who is registered: authority, the registration transaction and removal. */
@NullMarked
package dev.muster.hub.server.internal.registration;

import org.jspecify.annotations.NullMarked;
