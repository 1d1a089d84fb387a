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
      # Netty and MessagePack use native memory, which newer JDKs warn of unless it is allowed.
      jdk_flags=(--enable-native-access=ALL-UNNAMED)
      if ((BASH_REMATCH[1] >= 23)); then jdk_flags+=(--sun-misc-unsafe-memory-access=allow); fi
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
  # Only a hub runs hot enough to repay the optimising compiler and a concurrent collector.
  if [[ ${1:-} != serve ]]; then jdk_flags+=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC); fi
  read -ra extra <<<"${MUSTER_JAVA_OPTS:-}"
  exec "$JAVA_HOME/bin/java" "${jdk_flags[@]}" -Xms16m ${extra[@]+"${extra[@]}"} -cp "$jars/*" dev.muster.cli.Main "$@"
}
