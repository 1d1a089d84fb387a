# shellcheck shell=bash
# Keeps the jars of one module, $built_module or else cli, as new as the sources. The caller sets $root.

# shellcheck source=bin/lib/toolchain.sh
source "${root:?}/bin/lib/toolchain.sh"

module=${built_module:-cli}
lib_dir=$local_dir/$module

is_built() {
  [[ -f $lib_dir/built ]] && [[ -z $(cd "$root" && find . -name target -prune -o -name '.?*' -prune -o \
    \( -name pom.xml -o -path '*/src/main/*' \) -newer "$lib_dir/built" -print -quit) ]]
}

build() {
  local output=$root/$module/target/unchecked log=$local_dir/build.log
  echo "muster: building; the first time, Maven also downloads the libraries" >&2
  rm -rf "$output/lib" "$lib_dir.new"
  mkdir -p "$lib_dir.new"
  # Stamped first, so that a source edited during the build counts as newer.
  touch "$lib_dir.new/built"
  command -v mvn >/dev/null || fail "install Maven 3.8 or newer"
  if ! maven -q -Dunchecked -Dmaven.test.skip -pl "$module" -am package >"$log" 2>&1 </dev/null; then
    tail -n 20 "$log" >&2
    fail "the build failed; its log is $log"
  fi
  cp "$output"/lib/*.jar "$output"/muster-"${module//\//-}"-*.jar "$lib_dir.new"
  rm -rf "$lib_dir"
  mv "$lib_dir.new" "$lib_dir"
}

ensure_built() {
  is_built && return
  mkdir -p "$local_dir"
  (
    # Several terminals may start at once: one builds, and the rest wait for it.
    if command -v flock >/dev/null; then flock -w 1800 9; fi
    is_built || build
  ) 9>"$local_dir/build.lock"
}
