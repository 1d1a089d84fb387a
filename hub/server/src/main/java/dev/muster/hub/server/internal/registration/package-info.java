/** The commands of registrants: each is checked, and then written to the store. */
@NullMarked
package dev.muster.hub.server.internal.registration;

import org.jspecify.annotations.NullMarked;
