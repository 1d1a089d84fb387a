# shellcheck shell=bash
# Builds etcd from its Go modules, since Debian and conda-forge package only old releases. The caller has sourced toolchain.sh.

etcd_version=${MUSTER_ETCD_VERSION:-3.6.17}
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/muster
etcd_dir=$cache_dir/etcd-$etcd_version

# Builds etcd, etcdctl and etcdutl with the Go at $1. Their folder appears only when all three are there.
build_etcd_with() (
  go=$(command -v "$1") || exit
  echo "muster: building etcd $etcd_version into $etcd_dir, which takes about two minutes once" >&2
  mkdir -p "$etcd_dir" && work=$(mktemp -d "$etcd_dir/build.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  export GOWORK=off CGO_ENABLED=0
  if [[ $(uname) == Linux ]]; then
    # Go has no variable that turns its telemetry off, only a file among the user's settings. So the build gets settings
    # of its own, and keeps the user's choice of a module proxy.
    export GOENV=${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env} XDG_CONFIG_HOME=$work/config
    mkdir -p config/go/telemetry && echo off >config/go/telemetry/mode || exit
  fi
  echo "module etcd" >go.mod
  if ! "$go" get go.etcd.io/etcd/{server,etcdctl,etcdutl}/v3@"v$etcd_version" 2>log; then
    tail log >&2
    exit 1
  fi
  "$go" build -ldflags='-s -w' -o bin/ go.etcd.io/etcd/{server,etcdctl,etcdutl}/v3 || exit
  mv bin/server bin/etcd && mv bin "$etcd_dir/"
)

# The installed Go may be missing, or older than etcd needs.
build_etcd() {
  if [[ -d $etcd_dir/bin ]] || build_etcd_with go </dev/null; then return; fi
  command -v micromamba >/dev/null || return 1
  [[ -x $cache_dir/go/bin/go ]] || micromamba create -y -q -p "$cache_dir/go" -c conda-forge 'go-nocgo>=1.26' >&2 </dev/null
  (unset GOROOT && build_etcd_with "$cache_dir/go/bin/go" </dev/null)
}

# Has the tests run the build, if there is one, whatever is on the PATH. CI, and a version that was asked for, need it.
choose_etcd() {
  if [[ -n ${CI:-}${MUSTER_ETCD_VERSION:-} ]]; then
    build_etcd || fail "cannot build etcd $etcd_version: that needs Go 1.26 or newer on the PATH, or micromamba"
  fi
  if [[ -d $etcd_dir/bin ]]; then
    export MUSTER_ETCD_BIN=$etcd_dir/bin
  else
    echo "muster: using an installed etcd, where CI uses $etcd_version; bin/test --long builds that, with Go or micromamba" >&2
  fi
}
