package dev.muster.tests.torture;

import dev.muster.tests.servers.Child;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.load.HubAddress;
import dev.muster.tests.torture.member.HubProgram;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Makes the fleet's members, whose processes run on {@code classPath} and leave their logs in {@code logs}. */
record Processes(String classPath, History history, Path logs) {
    Member client(String name, Links links, Class<?> program, String hubUri) {
        return new Member(
                name, links, (life, door, port) -> start(List.of(), program, life, hubUri, door, port), history, logs);
    }

    /** @param settings those of its store, as {@code KEY=VALUE}, which are asked for at each start */
    Member hub(String name, HubAddress address, Links links, List<String> jvmFlags, Supplier<List<String>> settings) {
        Member.Launcher launcher = (life, door, port) -> {
            List<Object> args = new ArrayList<>(List.of(life, address.publicPort(), address.controlPort()));
            args.addAll(settings.get());
            return start(jvmFlags, HubProgram.class, args.toArray());
        };
        return new Member(name, links, launcher, history, logs);
    }

    private Child start(List<String> jvmFlags, Class<?> program, Object... args) {
        List<String> command = new ArrayList<>(Child.java(program, args));
        command.set(command.indexOf("-cp") + 1, classPath);
        command.addAll(1, jvmFlags);
        // A member counts its threads through this package.
        command.add(1, "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED");
        return Child.start(command, Map.of());
    }
}
