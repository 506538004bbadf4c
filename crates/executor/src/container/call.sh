# Runs in the container, with SAYSO_CALL set: `run FILE` runs a call's command, and `stop CALL` ends it.
# It needs nothing but bash and sleep.

# Signals every other process that carries the call's mark. Fails if there is none.
signal_marked() {
    local process entry found=1
    for process in /proc/[0-9]*; do
        [ "$process" = /proc/$$ ] && continue
        while IFS= read -r -d '' entry; do
            [ "$entry" = "SAYSO_CALL=$call" ] && kill -"$1" "${process#/proc/}" && found=0
        done <"$process/environ"
    done
    return $found
}

signal_all() {
    local found=1
    [ -n "$group" ] && kill -"$1" -- -"$group" && found=0
    signal_marked "$1" && found=0
    return $found
}

# Gives them this many tenths of a second to remove their lock files. Fails if any outlives SIGKILL.
end_all() {
    local tenths
    signal_all TERM || return 0
    for ((tenths = 0; tenths < $1; tenths++)); do
        sleep 0.1
        signal_all 0 || return 0
    done
    for ((tenths = 0; tenths < 20; tenths++)); do
        signal_all KILL || return 0
        sleep 0.1
    done
    return 1
}

# The file holds the command, then its variables, each ended by a NUL.
become_command() {
    local sayso_command sayso_variable
    IFS= read -r -d '' sayso_command || exit
    while IFS= read -r -d '' sayso_variable; do
        export -- "$sayso_variable" 2>/dev/null
    done
    exec "$BASH" --noprofile --norc -c -- "$sayso_command" </dev/null
}

exec 2>/dev/null
group=
if [ "$1" = stop ]; then
    call=$2
    end_all 30
    exit
fi
call=$SAYSO_CALL
trap 'end_all 5; exit 143' TERM
# Job control gives the command a process group of its own.
set -m
become_command <"$2" 2>&1 &
group=$!
set +m
wait "$group"
code=$?
end_all 5
exit "$code"
