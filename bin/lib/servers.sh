# shellcheck shell=bash
# Finds or installs the real servers that tests and benchmarks start. The caller has sourced toolchain.sh.

servers_dir=${local_dir:?}/servers

has_server() {
  # UCX is a library. The tests need a recent one with its headers, so they use no other than this.
  if [[ $1 == ucx ]]; then
    [[ -x $servers_dir/ucx/bin/ucx_info ]]
  elif [[ $1 == etcd && -n ${CI:-} ]]; then
    # CI's packaged etcd is for the check of 3.4, which one of another version on the PATH cannot serve.
    [[ -x $servers_dir/etcd/bin/etcd ]]
  else
    command -v "$1" >/dev/null || [[ -x $servers_dir/$1/bin/$1 ]]
  fi
}

# jucx has a native library for this platform alone.
can_use_ucx() {
  [[ $(uname -sm) == "Linux x86_64" ]]
}

# Unpacks Debian packages, which needs no root. $1 is the program, and the rest are the packages.
unpack_debs() {
  local folder=$servers_dir/$1 deb
  shift
  command -v apt-get >/dev/null || return 1
  mkdir -p "$folder" && (cd "$folder" && apt-get download -qq "$@") || return 1
  for deb in "$folder"/*.deb; do dpkg-deb -x "$deb" "$folder" && rm "$deb"; done
  ln -sfn usr/bin "$folder/bin"
}

install_server() {
  echo "muster: installing $1 into .local/servers" >&2
  rm -rf "${servers_dir:?}/$1"
  if [[ $1 == promtool ]]; then
    # conda-forge's Prometheus lacks it. Before Debian 13 it has no package of its own.
    unpack_debs promtool promtool 2>/dev/null || unpack_debs promtool prometheus
    return
  fi
  if [[ $1 == python-clients ]]; then
    # A Python that has the clients which the frontends are tested with.
    python3 -m venv "$servers_dir/$1" &&
      "$servers_dir/$1/bin/pip" install -q --disable-pip-version-check grpcio==1.86.1 py-consul==1.8.0 py-eureka-client==0.13.3 &&
      ln -s python "$servers_dir/$1/bin/$1"
    return
  fi
  local package=${1/#ucx/ucx>=1.22}
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$servers_dir/$1" -c conda-forge "${package/#etcd/etcd=3.4}" && return
  fi
  [[ $1 == etcd ]] && unpack_debs etcd etcd-server etcd-client
}

# Sets missing_servers to those of the named programs that cannot be had. In CI, any is a failure.
find_servers() {
  local program
  missing_servers=()
  for program in "$@"; do
    has_server "$program" || install_server "$program" >&2 </dev/null || true
    has_server "$program" || missing_servers+=("$program")
  done
  if ((${#missing_servers[@]})) && [[ -n ${CI:-} ]]; then fail "CI needs ${missing_servers[*]} on the PATH, or micromamba"; fi
}

report_missing_servers() {
  if ((${#missing_servers[@]})); then
    echo "muster: SKIPPED the tests that need ${missing_servers[*]}: put each on the PATH, or install micromamba" >&2
  fi
}
