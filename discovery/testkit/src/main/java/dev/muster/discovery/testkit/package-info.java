/** Checks that a backend keeps the discovery contract. Needs no test framework. */
@NullMarked
package dev.muster.discovery.testkit;

import org.jspecify.annotations.NullMarked;
