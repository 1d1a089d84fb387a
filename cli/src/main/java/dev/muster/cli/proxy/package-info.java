/** {@code muster proxy}: a local port whose requests or connections go to a service's endpoints. */
@NullMarked
package dev.muster.cli.proxy;

import org.jspecify.annotations.NullMarked;
