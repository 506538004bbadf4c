#!/usr/bin/env bash
# Stands in for `systemctl --user`: it notes each call, and runs a unit with only what the unit says.
set -euo pipefail
shift
echo "$1" >>"$HOME/calls"
[[ ! -e $HOME/no-bus ]] || { echo "Failed to connect to bus" >&2; exit 1; }
[[ $1 == restart ]] || exit 0
unit=$HOME/.config/systemd/user/$2
value() { sed -n "s/^$1=//p" "$unit"; }
mapfile -t words < <({ value Environment; value ExecStart; } | xargs -n1 printf '%s\n')
log=$(value StandardOutput)
setsid env -i HOME="$HOME" STARTED_BY=service "${words[@]}" </dev/null >>"${log#append:}" 2>&1 &
