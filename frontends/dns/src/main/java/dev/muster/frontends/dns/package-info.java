/** With this module on the class path, a hub can answer DNS, over UDP and TCP. */
@NullMarked
package dev.muster.frontends.dns;

import org.jspecify.annotations.NullMarked;
