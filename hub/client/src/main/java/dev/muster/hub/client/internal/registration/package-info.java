/** Registers plain endpoints and peers, and recovers their registrations. Not API. */
@NullMarked
package dev.muster.hub.client.internal.registration;

import org.jspecify.annotations.NullMarked;
