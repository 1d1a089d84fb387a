package dev.muster.cli.wrapper;

import java.util.List;
import java.util.Set;

/**
 * What the wrapper was started with, and the command gets in its turn.
 *
 * @param pid the process that the user started
 * @param environment each {@code NAME=VALUE} as its bytes
 * @param ignoredSignals as {@link Signals#isIn} reads it
 */
record Inheritance(long pid, List<byte[]> environment, Set<Integer> descriptors, long ignoredSignals) {}
