# shellcheck shell=bash
# Keeps a module's jars as new as the sources. Each function takes the module's folder. The caller sets $root.

# shellcheck source=bin/lib/toolchain.sh
source "${root:?}/bin/lib/toolchain.sh"

jars_of() {
  echo "$local_dir/${1//\//-}"
}

is_built() {
  local stamp
  stamp=$(jars_of "$1")/built
  [[ -f $stamp ]] && [[ -z $(cd "$root" && find . -name target -prune -o -name '.?*' -prune -o \
    \( -name pom.xml -o -path '*/src/main/*' \) -newer "$stamp" -print -quit) ]]
}

build() {
  local output=$root/$1/target/unchecked log=$local_dir/build.log jars
  jars=$(jars_of "$1")
  echo "muster: building; the first time, Maven also downloads the libraries" >&2
  rm -rf "$output/lib" "$jars.new"
  mkdir "$jars.new"
  # Stamped first, so that a source edited during the build counts as newer.
  touch "$jars.new/built"
  command -v mvn >/dev/null || fail "install Maven 3.8 or newer"
  if ! maven -q -Dunchecked -Dmaven.test.skip -pl "$1" -am package >"$log" 2>&1 </dev/null; then
    tail -n 20 "$log" >&2
    fail "the build failed; its log is $log"
  fi
  cp "$output"/lib/*.jar "$output"/muster-"${1//\//-}"-*.jar "$jars.new"
  if [[ $1 == cli ]]; then
    # As in the archive: the hub opens these only for a frontend that has a port. The last is Envoy's API.
    mkdir "$jars.new/frontends"
    mv "$jars.new"/{muster-frontends-*,dnsjava-*,api-*}.jar "$jars.new/frontends"
  fi
  rm -rf "$jars"
  mv "$jars.new" "$jars"
  if [[ $1 == cli ]] && ((${java_version:?} >= 25)); then
    # The commands work without the cache, so a failure only goes into the log.
    (MUSTER_JAVA_OPTS='' && begin_launch prepare && run_muster "$jars" prepare) >>"$log" 2>&1 </dev/null || true
  fi
}

ensure_built() {
  is_built "$1" && return
  mkdir -p "$local_dir"
  (
    # Several terminals may start at once: one builds, and the rest wait for it.
    if command -v flock >/dev/null; then flock -w 1800 9; fi
    is_built "$1" || build "$1"
  ) 9>"$local_dir/build.lock"
}
