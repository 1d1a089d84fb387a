# shellcheck shell=bash
# Finds or installs a JDK 21+, and runs Maven on it. The caller sets $root.

local_dir=${root:?}/.local

fail() {
  echo "muster: $*" >&2
  exit 1
}

# Takes the JDK at $1 if it is new enough. It reads the release file, because asking java takes as long as starting.
use_jdk() {
  local line
  [[ -x $1/bin/javac && -r $1/release ]] || return 1
  while IFS= read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 21)); then
      export JAVA_HOME=$1
      java_version=${BASH_REMATCH[1]}
      return 0
    fi
  done <"$1/release"
  return 1
}

use_jdk_on_path() {
  command -v javac >/dev/null &&
    use_jdk "$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p')"
}

use_installed_jdk() {
  local folders home
  use_jdk "${JAVA_HOME:-}" && return
  use_jdk "$local_dir/jdk/lib/jvm" && return
  IFS=: read -ra folders <<<"${MUSTER_JDK_FOLDERS:-/usr/lib/jvm:/usr/java:/opt:/opt/java:/Library/Java/JavaVirtualMachines:${HOME:-}/.sdkman/candidates/java:${HOME:-}/.jdks}"
  for folder in "${folders[@]}"; do
    for home in "$folder"/*; do
      if use_jdk "$home" || use_jdk "$home/Contents/Home"; then return; fi
    done
  done
  use_jdk_on_path
}

find_jdk() {
  if ! use_installed_jdk; then
    command -v micromamba >/dev/null || fail "install a JDK 21 or newer (Temurin, for one), or set JAVA_HOME to one"
    echo "muster: installing a JDK into .local/jdk" >&2
    micromamba create -y -q -p "$local_dir/jdk" -c conda-forge 'openjdk=21' >&2 </dev/null || true
    use_jdk "$local_dir/jdk/lib/jvm" || fail "micromamba could not install a JDK: install a JDK 21 or newer"
  fi
  # Netty and MessagePack use native memory, which newer JDKs warn of unless it is allowed.
  jdk_flags=(--enable-native-access=ALL-UNNAMED)
  if ((java_version >= 23)); then jdk_flags+=(--sun-misc-unsafe-memory-access=allow); fi
}

maven() {
  command -v mvn >/dev/null || fail "install Maven 3.8 or newer"
  (cd "$root" && MAVEN_OPTS="${jdk_flags[*]} -XX:+UseSerialGC -XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" mvn -B -ntp "$@")
}
