#!/usr/bin/env python3
"""Shows that the simulator can fail: plants real bugs in the source, one at a time, and expects each to be caught."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Bug(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "the executor forgets which calls were acknowledged",
        "executor/src/ledger.rs",
        "if self.tombstones.insert(id.clone()) {",
        "if self.tombstones.contains(&id) {",
    ),
    Bug(
        "a call that has ended starts again when a new daemon asks for it",
        "executor/src/ledger.rs",
        "self.calls.get_mut(id) {\n            entry.joined",
        "self.calls.get_mut(id).filter(|it| matches!(it.state, State::Running { .. })) {\n entry.joined",
    ),
    Bug(
        "a running call is never told the answer to its question",
        "core/src/session/wanted.rs",
        "call.answers.iter()",
        "call.answers.iter().take(0)",
    ),
    Bug(
        "a call is given up while its executor is merely away",
        "core/src/session/decide/advance.rs",
        "executor.is_some_and(|now| now != sent_to)",
        "executor != Some(sent_to)",
    ),
    Bug(
        "a request times out before its deadline",
        "core/src/session/decide/ask.rs",
        "at <= self.around.now",
        "at <= self.around.now.plus(Duration::from_secs(5))",
    ),
    Bug(
        "the answer to a subagent does not reach its parent's log",
        "core/src/session/tree.rs",
        " | Event::InteractionResolved { interaction, .. }",
        "",
    ),
    Bug(
        "a field of a request is not stored",
        "core/src/event.rs",
        '#[serde(default, skip_serializing_if = "Option::is_none")]\n        key:',
        "#[serde(skip)]\n        key:",
    ),
]


def caught(bug: Bug) -> str | None:
    """The simulator's complaint, if it has one."""
    path = ROOT / "crates" / bug.file
    source = path.read_text()
    if bug.right not in source:
        sys.exit(f"error: {bug.file} no longer holds {bug.right!r}\nhint: bring this script up to date")
    try:
        path.write_text(source.replace(bug.right, bug.wrong, 1))
        ran = subprocess.run(["cargo", "test", "--test", "sim", "promises"], cwd=ROOT, capture_output=True, text=True)
    finally:
        path.write_text(source)
    if "test result:" not in ran.stdout:
        sys.exit(f"error: the simulator did not run with this bug: {bug.name}\n{ran.stderr}")
    complaint = re.search(r"panicked at .*\n(.{1,100})", ran.stdout)
    seed = re.search(r"seed \d+", ran.stdout)
    return f"{seed[0]}: {complaint[1]}" if seed and complaint else None


def main() -> int:
    missed = 0
    for bug in BUGS:
        complaint = caught(bug)
        missed += complaint is None
        print(f"{bug.name}\n    {complaint or 'NOT CAUGHT'}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
