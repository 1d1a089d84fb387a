/** Host names, addresses and network interfaces. Not API. */
@NullMarked
package dev.muster.discovery.internal.net;

import org.jspecify.annotations.NullMarked;
