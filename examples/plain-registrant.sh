#!/bin/sh
# Keeps an endpoint listed on a hub until stopped, with nothing but curl.
# Usage: plain-registrant.sh SERVICE HOST PORT [CONTROL_URL [TTL_SECONDS]]
set -u
service=${1:?a service name} host=${2:?a host} port=${3:?a port}
hub=${4:-http://127.0.0.1:8337} ttl=${5:-10}
instance='' credential=''

field() { printf '%s' "$answer" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }
call() { answer=$(curl -sS --max-time 2 "$@"); }

register() {
  call "$hub/v1/services/$service/endpoints" -H 'Content-Type: application/json' \
    -d "{\"host\":\"$host\",\"port\":$port,\"ttl_ms\":${ttl}000}" || return
  [ -n "$(field credential)" ] || { echo "refused: $answer" >&2; return 1; }
  instance=$(field instance_id) credential=$(field credential)
  echo "registered $host:$port in $service"
}

# The credential goes in on standard input, where other users cannot see it.
as_owner() {
  call -X "$1" "$hub/v1/instances/$instance$2" -H @- <<EOF
x-velo-hub-credential: $credential
EOF
}

register || exit 1
trap 'as_owner DELETE ""; echo "removed"; exit 0' INT TERM

while :; do
  sleep "$((ttl > 3 ? ttl / 3 : 1))" &
  wait $!
  as_owner POST /heartbeat || continue # The hub is away; its absence does not count against the TTL.
  case "$(field code)/$(field reason)" in
    */expired | recovered/*) register ;;
    */replaced) echo "replaced by another registration" >&2; exit 1 ;;
  esac
done
