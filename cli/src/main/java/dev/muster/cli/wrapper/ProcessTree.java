package dev.muster.cli.wrapper;

import static java.util.stream.Collectors.toSet;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The command's live processes at one moment.
 *
 * @param ended whether none is left, which an empty list alone does not prove, since a listing can miss a new process
 */
record ProcessTree(List<Member> members, boolean ended) {
    /**
     * One process.
     *
     * @param handled the signals that it catches or blocks, as {@link Signals#isIn} reads them
     * @param foreground whether its parent is a shell that waits for it, and so runs no trap until it has ended
     */
    record Member(int pid, int parent, long startedMillis, long handled, boolean foreground) {}

    Set<Integer> pids() {
        return members.stream().map(Member::pid).collect(toSet());
    }

    /** The youngest process that has lost its parent and is not among the {@code known}. */
    Optional<Integer> newOrphan(Set<Integer> known) {
        return roots().stream()
                .filter(root -> !known.contains(root.pid()))
                .max(Comparator.comparingLong(Member::startedMillis).thenComparingInt(Member::pid))
                .map(Member::pid);
    }

    /**
     * Whom a signal for the server is meant for: the topmost processes that handle it, so that it passes a shell in front of
     * the server and spares the server's workers. If none handles it, that is the main process.
     */
    List<Integer> recipients(int main, int signal) {
        List<Integer> found =
                handlers(members.stream().filter(member -> member.pid() == main).toList(), signal);
        if (found.isEmpty()) {
            found = handlers(roots(), signal);
        }
        return found.isEmpty() ? List.of(main) : found;
    }

    /** The processes that nothing above them will stop, parents first. One that handles SIGTERM stops its own children. */
    List<Integer> unmanaged() {
        return roots().stream().flatMap(this::withUnmanagedBelow).toList();
    }

    private Stream<Integer> withUnmanagedBelow(Member top) {
        return Stream.concat(
                Stream.of(top.pid()),
                childrenOf(top).stream()
                        .filter(child -> child.foreground() || !Signals.isIn(top.handled(), Signals.TERM))
                        .flatMap(this::withUnmanagedBelow));
    }

    private List<Integer> handlers(List<Member> tops, int signal) {
        return tops.stream()
                .flatMap(top -> (Signals.isIn(top.handled(), signal)
                                ? List.of(top.pid())
                                : handlers(childrenOf(top), signal))
                        .stream())
                .toList();
    }

    private List<Member> childrenOf(Member parent) {
        return members.stream()
                .filter(member -> member.parent() == parent.pid())
                .toList();
    }

    private List<Member> roots() {
        Set<Integer> pids = pids();
        return members.stream()
                .filter(member -> !pids.contains(member.parent()))
                .toList();
    }
}
