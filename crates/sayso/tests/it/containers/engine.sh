#!/usr/bin/env bash
# Stands in for docker. It confines nothing, but really runs commands. As with an engine, they are children of the
# container and not of the client, so ending a client ends nothing. Its state is in the folder that holds it.
here=$(dirname "$0")
verb=$1
shift
printf '%s\n' "$verb" "$@" >"$here/draft.$$" && mv "$here/draft.$$" "$here/call.$$"
options=()
while [[ $1 == --* ]]; do
    options+=("$1")
    shift
done

option() {
    local one
    for one in "${options[@]}"; do
        [[ $one == --$1=* ]] && echo "${one#*=}"
    done
}

serve() {
    local job
    # A test may end, and take this folder with it, before anything has removed the container.
    (while [ -d "$1" ]; do sleep 1; done && kill -KILL 0) &
    while read -r job; do
        bash "$job" &
    done <>"$1/jobs"
}

remove() {
    kill -KILL -- -"$(cat "$here/containers/$1/group")"
    rm -rf "$here/containers/$1"
} 2>/dev/null

case $verb in
--version) cat "$here/version" ;;
run)
    [ "$1" = missing ] && echo "Unable to find image 'missing:latest'" >&2 && exit 125
    name=$(option name)
    mkdir -p "$here/containers/$name" && cd "$here/containers/$name" && mkfifo jobs || exit 125
    option label >label
    set -m
    serve "$PWD" >/dev/null 2>&1 </dev/null &
    echo $! >group
    set +m
    "$(option entrypoint)" "${@:2}"
    # An engine may lose track of a client that is gone.
    [ -e "$here/forgetful" ] || remove "$name"
    ;;
exec)
    cd "$here/containers/$1" && mkfifo "out.$$" "code.$$" || exit 125
    folder=$(option workdir)
    {
        printf '(cd %q && exec env -i PATH=%q %s' "${folder:-/}" "$PATH" "$(option env)"
        printf ' %q' "${@:2}"
        printf ') >%q 2>&1 </dev/null; echo $? 1<>%q\n' "$PWD/out.$$" "$PWD/code.$$"
    } >"job.$$"
    exec 3<>"code.$$"
    cat "out.$$" &
    # As with an engine, a client does not outlast its container.
    reader=$!
    ( (while kill -0 $$; do [ -d "$PWD" ] && sleep 0.2 || kill -KILL $$ "$reader"; done) &>/dev/null </dev/null &)
    echo "$PWD/job.$$" >jobs
    read -r code <&3
    wait
    exit "$code"
    ;;
ps) cd "$here/containers" && grep -lxF "${1#label=}" -- */label | cut -d/ -f1 ;;
kill | rm) remove "$1" ;;
*) exit 125 ;;
esac
