# shellcheck shell=bash
# Finds an installed Java 21+, and runs the muster command on it. With needed_tool=java, a runtime with no compiler will do.

fail() {
  echo "muster: $*" >&2
  exit 1
}

# Takes the JDK at $1 if it is new enough. It reads the release file, because asking java takes as long as starting.
use_jdk() {
  local line
  [[ -x $1/bin/${needed_tool:-javac} && -r $1/release ]] || return 1
  while IFS= read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 21)); then
      export JAVA_HOME=$1
      java_version=${BASH_REMATCH[1]}
      # Netty and MessagePack use native memory, which newer JDKs warn of unless it is allowed.
      jdk_flags=(--enable-native-access=ALL-UNNAMED)
      if ((java_version >= 23)); then jdk_flags+=(--sun-misc-unsafe-memory-access=allow); fi
      return 0
    fi
  done <"$1/release"
  return 1
}

use_jdk_on_path() {
  command -v "${needed_tool:-javac}" >/dev/null &&
    use_jdk "$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p')"
}

# Calls $1 with each folder where a JDK may be installed, until it succeeds.
search_jdk_folders() {
  local folders folder home
  IFS=: read -ra folders <<<"${MUSTER_JDK_FOLDERS:-/usr/lib/jvm:/usr/java:/opt:/opt/java:/Library/Java/JavaVirtualMachines:${HOME:-}/.sdkman/candidates/java:${HOME:-}/.jdks}"
  for folder in "${folders[@]}"; do
    for home in "$folder"/*; do
      if "$1" "$home" || "$1" "$home/Contents/Home"; then return 0; fi
    done
  done
  return 1
}

use_installed_jdk() {
  use_jdk "${JAVA_HOME:-}" && return
  [[ -n ${local_dir:-} ]] && use_jdk "$local_dir/jdk/lib/jvm" && return
  search_jdk_folders use_jdk || use_jdk_on_path
}

# A launcher's first step, with its arguments. Sets $subcommand, and $wraps if that is `register` with a command to run.
begin_launch() {
  # Process 1 gets only the signals that it catches, and bash ignores QUIT.
  trap 'exit 130' INT
  trap 'exit 131' QUIT
  trap 'exit 143' TERM
  # Each option that may precede the subcommand has a value.
  while [[ ${1:-} == -* ]]; do
    if [[ $1 != *=* && $# -gt 1 ]]; then shift; fi
    shift
  done
  subcommand=${1:-}
  wraps=
  if [[ $subcommand == register ]]; then
    while (($#)) && [[ $1 != -- ]]; do shift; done
    if (($# > 1)); then
      wraps=true
      # There is no server to reload yet.
      trap : HUP USR1 USR2
      keep_environment 2>/dev/null
    fi
  fi
}

# Keeps the environment for a wrapped command. Linux still has it as it was before bash and the launcher changed it.
keep_environment() {
  local entry
  users_environment=()
  if [[ -r /proc/self/environ ]]; then
    while LC_ALL=C IFS= read -rd '' entry; do users_environment+=("$entry"); done </proc/self/environ
  else
    while LC_ALL=C IFS= read -rd '' entry; do users_environment+=("$entry"); done < <(env -0)
  fi
}

# The JVM takes the encoding of arguments, variables and file names from the locale, and has only ASCII if the locale is C
# or any part of it is not installed. On macOS it always has UTF-8.
avoid_ascii_locale() {
  local name
  [[ $OSTYPE != darwin* ]] || return 0
  case $(locale charmap 2>&1) in
    ANSI_X3* | *ASCII | *" "*)
      name=$(locale -a 2>/dev/null | grep -aiE '\.utf-?8$' | head -n 1) || true
      export LC_ALL=${name:-C.UTF-8}
      ;;
  esac
}

# Prints what a cache must fit: this very Java, and the jars in $1, with their time and in the order that Java lists them.
describe_class_path() {
  cat "$JAVA_HOME/release"
  # shellcheck disable=SC2010 # A glob would sort them.
  ls -f "$1" | grep '\.jar$'
  date -r "$1"/muster-cli-*.jar +%s
}

# Has `prepare` write a cache for the jars in $1, and any other command read it. One that does not fit must not be named, since
# the JVM would then start without even the JDK's own.
use_aot_cache() {
  local sum cache options="${MUSTER_JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}"
  # Machine code in the cache could be for another processor, as when an image is built on one and run on another.
  local no_code=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching -XX:-AOTStubCaching)
  sum=$(describe_class_path "$1" 2>/dev/null | cksum) || true
  cache=$1/classes-${sum%% *}.aot
  if [[ $subcommand == prepare ]]; then
    jdk_flags+=("-Dmuster.cache=$cache" "${no_code[@]}")
  # The JVM refuses the cache beside another option for class sharing, and one in a file cannot be seen from here.
  elif [[ -r $cache && ! $options =~ [Ss]hare|AOT|Archive|DumpLoaded|@ ]]; then
    jdk_flags+=("-XX:AOTCache=$cache" "${no_code[@]}" "-Xlog:aot*=off,cds*=off")
  fi
}

# Replaces this process, after begin_launch. $1 is the folder of the jars.
run_muster() {
  local jars=$1 extra
  shift
  # A request to one of a name's addresses still gives the name as its Host.
  jdk_flags+=(-Djdk.httpclient.allowRestrictedHeaders=host)
  # A JVM that has run out of memory may have lost any thread, and must not stay up to hold its ports.
  jdk_flags+=(-XX:+ExitOnOutOfMemoryError)
  if [[ $subcommand == serve ]]; then
    jdk_flags+=("-Dmuster.frontends=$jars/frontends")
    # With less inlining, the hub reaches its full speed in half the time.
    jdk_flags+=(-XX:InlineSmallCode=800 -XX:MaxInlineLevel=8 -XX:FreqInlineSize=100)
    # At rest, it gives back what a rush has left.
    jdk_flags+=(-XX:G1HeapRegionSize=1m -XX:G1PeriodicGCInterval=8000 -XX:MinHeapFreeRatio=10 -XX:MaxHeapFreeRatio=15)
    # So tight a heap is always past the usual threshold, and would be marked without end.
    jdk_flags+=(-XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=80)
    if ((java_version >= 22)) && [[ $OSTYPE == linux-gnu* ]]; then jdk_flags+=(-XX:TrimNativeHeapInterval=2000); fi
    if ((java_version >= 25)); then jdk_flags+=(-XX:+UseCompactObjectHeaders); fi
  elif [[ $subcommand == proxy ]]; then
    # Its garbage is short-lived, so the simplest collector has the shortest pauses.
    jdk_flags+=(-XX:+UseSerialGC -Xmn8m)
  else
    # The rest do not run hot enough to repay the optimising compiler and a concurrent collector.
    jdk_flags+=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
    if [[ $subcommand == register ]]; then jdk_flags+=(-Xmn2m); fi
    if ((java_version >= 25)); then use_aot_cache "$jars"; fi
  fi
  read -ra extra <<<"${MUSTER_JAVA_OPTS:-}"
  avoid_ascii_locale
  set -- "$JAVA_HOME/bin/java" "${jdk_flags[@]}" -Xms16m ${extra[@]+"${extra[@]}"} -cp "$jars/*" dev.muster.cli.Main "$@"
  if [[ $wraps ]]; then run_wrapper "$@"; fi
  exec "$@"
}

# Replaces this process with wrapper.sh, and tells it what the wrapped command is to inherit. "$@" starts the JVM.
run_wrapper() {
  local path inherited='' first=100 ignored=0 reset=()
  for path in /dev/fd/*; do
    # 255 is the script that bash is reading.
    if [[ -e $path && ${path##*/} != 255 ]]; then inherited+=${path##*/},; fi
  done
  while [[ ,$inherited =~ ,$((first / 10))[0-9], ]]; do ((first += 10)); done
  eval "exec $first< <(printf '%s\\0' \${users_environment[@]+\"\${users_environment[@]}\"})"
  if [[ -r /proc/self/status ]]; then ignored=$(sed -n 's/^SigIgn:[[:space:]]*//p' /proc/self/status); fi
  # A shell cannot catch a signal that was ignored or blocked when it started.
  if env --default-signal true 2>/dev/null; then reset=(env --default-signal); fi
  # With -p, bash takes no functions, options or start-up file from the environment.
  exec ${reset[@]+"${reset[@]}"} "$BASH" -p "${BASH_SOURCE[0]%/*}/wrapper.sh" "$first" "$inherited" "$ignored" "$@"
}
