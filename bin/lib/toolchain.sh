# shellcheck shell=bash
# Finds or installs a JDK 21+ to run Maven on, and a Java 17 for the tests. The caller sets $root.

local_dir=${root:?}/.local
# shellcheck source=bin/lib/java.sh
source "$root/bin/lib/java.sh"

find_jdk() {
  if ! use_installed_jdk; then
    command -v micromamba >/dev/null || fail "install a JDK 21 or newer (Temurin, for one), or set JAVA_HOME to one"
    echo "muster: installing a JDK into .local/jdk" >&2
    micromamba create -y -q -p "$local_dir/jdk" -c conda-forge 'openjdk=21' >&2 </dev/null || true
    use_jdk "$local_dir/jdk/lib/jvm" || fail "micromamba could not install a JDK: install a JDK 21 or newer"
  fi
}

# The long tests run programs that use the client libraries on this Java.
use_java17() {
  [[ -x $1/bin/java ]] && grep -qs '^JAVA_VERSION="17[."]' "$1/release" && export MUSTER_JAVA17_HOME=$1
}

use_installed_java17() {
  local home=${MUSTER_JAVA17_HOME:-}
  unset MUSTER_JAVA17_HOME
  use_java17 "$home" || use_java17 "${JAVA_HOME:-}" || use_java17 "$local_dir/java17/lib/jvm" || search_jdk_folders use_java17
}

install_java17() {
  command -v micromamba >/dev/null || return 1
  echo "muster: installing Java 17 into .local/java17" >&2
  micromamba create -y -q -p "$local_dir/java17" -c conda-forge 'openjdk=17' >&2 </dev/null && use_installed_java17
}

maven() {
  command -v mvn >/dev/null || fail "install Maven 3.8 or newer"
  (cd "$root" && MAVEN_OPTS="${jdk_flags[*]} -XX:+UseSerialGC -XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" mvn -B -ntp "$@")
}
