package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A wrapped command starts as it would with no wrapper, and the user's text is the same in every locale. */
@Tag("long")
class WrapperInheritanceTest extends LauncherFixture {
    private Child succeed(String script) throws Exception {
        Child child = shell(script);
        assertThat(child.awaitExit()).as("%s", child).isZero();
        return child;
    }

    @Test
    void theCommandHasTheUsersArgumentsVariablesDescriptorsLimitsAndIgnoredSignals() throws Exception {
        file("show", """
            cat /proc/$$/cmdline /proc/$$/environ
            ls /proc/self/fd
            grep 'open files' /proc/self/limits
            # The C library keeps signals 32 and 33 for itself, so only the lower ones are compared.
            grep ^SigIgn /proc/self/status | tail -c 8
            """);
        succeed("""
            trap '' HUP PIPE
            ulimit -Sn 500
            exec 3<show 100<show
            run() {
              env -i "PATH=$PATH" "MUSTER_JDK_FOLDERS=${JAVA_HOME%/*}" "MUSTER_REGISTRY=$MUSTER_REGISTRY" JAVA_HOME=/old \\
                LANG= jars=mine a.b-c=1 $'ODD=\\xff\\n=' EMPTY= JAVA_TOOL_OPTIONS=-XX:+UseG1GC \\
                'BASH_FUNC_wait%%=() { return 9; }' \\
                "$@" sh -c 'exec sh show "$@" >"$0"' $name Zürich-東京 $'\\xe9' '' @show -- --help '"q"' '${sys:user.dir}' '*'
            }
            name=plain run && name=wrapped run muster register s $ADDRESS --
            """);
        assertThat(folder.resolve("wrapped")).hasBinaryContent(Files.readAllBytes(folder.resolve("plain")));
        assertThat(folder.resolve("plain")).isNotEmptyFile();
    }

    @Test
    void standardInputAndSystemdsSocketsAreTheCommands() throws Exception {
        assertThat(succeed("""
                    export LISTEN_PID=$$ WATCHDOG_PID=1
                    exec muster register s $ADDRESS -- sh -c 'cat; echo $((LISTEN_PID - $$)) $WATCHDOG_PID' <<<input
                    """).out()).startsWith("input", "0 1");
    }

    @Test
    void theStatusIsTheCommandsOrSaysWhyItCouldNotRun() throws Exception {
        file("plain", "exit 3");
        Child statuses = succeed("""
            wrap() { muster register s $ADDRESS -- "$@" >/dev/null; echo $?; }
            wrap absent
            wrap ./plain
            chmod +x plain; wrap ./plain
            wrap sh -c 'kill -USR1 $$'
            """);
        assertThat(statuses.out()).containsExactly("127", "126", "3", "138");
        assertThat(statuses.err())
                .startsWith(
                        "muster: cannot run absent: no such program", "muster: cannot run ./plain: permission denied");
    }

    @ParameterizedTest
    @ValueSource(strings = {"LANG=", "LC_ALL=POSIX", "LANG=C.UTF-8 LC_TIME=xx_XX.UTF-8"})
    void textAndFileNamesAreUnchangedInAnyLocale(String locale) throws Exception {
        Child wrapper = shell("unset LANG ${!LC_*}; export " + locale + """

            echo a-token-of-some-length >Zürich-東京
            MUSTER_TOKEN_FILE=Zürich-東京 exec muster register s $ADDRESS --id é --meta site=Zürich-東京 -- $SERVER
            """);
        wrapper.awaitLine("registered é@");
        assertThat(client().resolve("s").endpoints().getFirst().metadata()).containsEntry("site", "Zürich-東京");
    }

    @Test
    void anArgumentThatIsNotTextIsRefused() throws Exception {
        Child refused = shell("LC_ALL=C exec muster register s $ADDRESS --meta $'site=Z\\xfcrich'");
        assertThat(refused.awaitExit()).isEqualTo(2);
        assertThat(refused.err()).containsExactly("muster: argument 5 is not UTF-8 text");
    }
}
