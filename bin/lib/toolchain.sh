# shellcheck shell=bash
# Finds or installs a JDK 21+, and runs Maven on it. The caller sets $root.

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

maven() {
  command -v mvn >/dev/null || fail "install Maven 3.8 or newer"
  (cd "$root" && MAVEN_OPTS="${jdk_flags[*]} -XX:+UseSerialGC -XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" mvn -B -ntp "$@")
}
