/** TLS and secrets, from files that may be replaced. Not API. */
@NullMarked
package dev.muster.discovery.internal.security;

import org.jspecify.annotations.NullMarked;
