/** The hub as a DNS server. */
@NullMarked
package dev.muster.frontends.dns.internal;

import org.jspecify.annotations.NullMarked;
