/** With this module on the class path, a hub can serve Eureka's REST API. */
@NullMarked
package dev.muster.frontends.eureka;

import org.jspecify.annotations.NullMarked;
