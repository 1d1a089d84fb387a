# shellcheck shell=bash
# The process that stands for `muster register ... -- COMMAND`. It catches signals, several of which a JVM cannot, and writes
# their numbers to a pipe. The JVM is its child, and supervises the command. If either of the two dies, the other stops the
# command in order. The class Launcher is the other end.
#
# Arguments: the first of five descriptors for our own use, which holds the user's environment; the descriptors and the
# ignored signals that the command inherits; then the JVM's command line.
set +euo pipefail
environment=$1 inherited=$2 ignored=$3 java=$4
shift 4
signals_out=$((environment + 1)) signals_in=$((environment + 2)) state_out=$((environment + 3)) state_in=$((environment + 4))

# Opens a pipe, to write at descriptor $1 and read at $2. On Linux that needs no writable folder.
open_pipe() {
  local folder
  if [[ -d /proc/self/fd ]]; then
    eval "exec $1<> <(:) $2</proc/self/fd/$1"
  else
    folder=$(mktemp -d) && mkfifo "$folder/pipe" && eval "exec $1<>\"\$folder/pipe\" $2<\"\$folder/pipe\"" && rm -r "$folder"
  fi
}

# Sets each signal's action to $1, with its number for NUMBER. Faults of this shell and the ends of its children are its own.
trap_all() {
  local number
  for ((number = 1; number <= 64; number++)); do
    # shellcheck disable=SC2064
    if ((number != child_signal)); then trap "${1/NUMBER/$number}" "$number"; fi
  done 2>/dev/null
  trap - ILL BUS FPE SEGV
}

relay_signals() {
  trap_all "echo NUMBER >&$signals_out"
}

# Runs the JVM to its end, and sets $status and $state. Its first argument is the state that an earlier JVM left.
run_jvm() {
  local jvm ended part='' line=''
  open_pipe "$state_out" "$state_in" || exit 1
  # Job control gives it a process group of its own, beyond the reach of a signal to ours.
  set -m
  (
    trap_all ''
    trap - TERM
    eval "exec $signals_out>&-"
    exec "$java" -XX:-MaxFDLimit "-Dmuster.launcher=$environment;$inherited;$ignored;$1" "${@:2}"
  ) &
  jvm=$!
  set +m
  eval "exec $state_out>&-"
  state=
  # This blocks in `read` and not in `wait`, in which bash can miss the second of two signals that come together.
  while true; do
    kill -0 "$jvm"
    ended=$?
    if IFS= read -r -t 1 -u "$state_in" part; then
      state=$line$part line=''
    elif ((ended)); then
      break
    else
      line+=$part
    fi
    part=''
  done 2>/dev/null
  # A signal that is caught would take the place of the status.
  trap_all ''
  wait "$jvm" 2>/dev/null
  status=$?
}

open_pipe "$signals_out" "$signals_in" || exit 1
if [[ $OSTYPE == linux* ]]; then child_signal=17; else child_signal=20; fi
relay_signals
# These are meant for the command. An agent, a debugger's port or a heap size must not apply twice.
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS

run_jvm '' "$@"
if [[ $state ]]; then
  echo "muster: the wrapper's JVM ended with status $status; stopping the command" >&2
  first_status=$status first_state=$state
  run_jvm "$state" "$@"
  if ((status != 0)); then
    for session in ${first_state#* }; do kill -s KILL -- "-$session" 2>/dev/null; done
  fi
  status=$first_status
fi
exit "$status"
