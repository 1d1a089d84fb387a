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

use_installed_jdk() {
  local folders home
  use_jdk "${JAVA_HOME:-}" && return
  [[ -n ${local_dir:-} ]] && use_jdk "$local_dir/jdk/lib/jvm" && return
  IFS=: read -ra folders <<<"${MUSTER_JDK_FOLDERS:-/usr/lib/jvm:/usr/java:/opt:/opt/java:/Library/Java/JavaVirtualMachines:${HOME:-}/.sdkman/candidates/java:${HOME:-}/.jdks}"
  for folder in "${folders[@]}"; do
    for home in "$folder"/*; do
      if use_jdk "$home" || use_jdk "$home/Contents/Home"; then return; fi
    done
  done
  use_jdk_on_path
}

# Replaces this process. $1 is the folder of the jars.
run_muster() {
  local jars=$1 extra
  shift
  # A request to one of a name's addresses still gives the name as its Host.
  jdk_flags+=(-Djdk.httpclient.allowRestrictedHeaders=host)
  if [[ ${1:-} == serve ]]; then
    # With less inlining, the hub reaches its full speed in half the time.
    jdk_flags+=(-XX:InlineSmallCode=800 -XX:MaxInlineLevel=8 -XX:FreqInlineSize=100)
    # At rest, it gives back what a rush has left.
    jdk_flags+=(-XX:G1HeapRegionSize=1m -XX:G1PeriodicGCInterval=8000 -XX:MinHeapFreeRatio=25 -XX:MaxHeapFreeRatio=30)
    # So tight a heap is always past the usual threshold, and would be marked without end.
    jdk_flags+=(-XX:-G1UseAdaptiveIHOP -XX:InitiatingHeapOccupancyPercent=80)
    if ((java_version >= 22)) && [[ $OSTYPE == linux-gnu* ]]; then jdk_flags+=(-XX:TrimNativeHeapInterval=2000); fi
    if ((java_version >= 25)); then jdk_flags+=(-XX:+UseCompactObjectHeaders); fi
  else
    # Only a hub runs hot enough to repay the optimising compiler and a concurrent collector.
    jdk_flags+=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
  fi
  read -ra extra <<<"${MUSTER_JAVA_OPTS:-}"
  exec "$JAVA_HOME/bin/java" "${jdk_flags[@]}" -Xms16m ${extra[@]+"${extra[@]}"} -cp "$jars/*" dev.muster.cli.Main "$@"
}
