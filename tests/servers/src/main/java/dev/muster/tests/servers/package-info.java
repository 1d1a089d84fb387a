/** Real processes and real faults, for tests. Everything listens on and dials loopback only. */
@NullMarked
package dev.muster.tests.servers;

import org.jspecify.annotations.NullMarked;
