"""Checks what an agent wrote against the Agent Client Protocol's published schema, which is the first argument.

Reads {"frames", "methods"}, where `methods` maps the id of each of the client's requests to its method.
Prints each fault on a line.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

Json = dict[str, Any]


def mismatches(schema: Json, name: str, value: Any) -> Iterator[str]:
    validator = Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": schema["$defs"]})
    for error in validator.iter_errors(value):
        yield f"{name}: {error.message[:500]}"


def faults(schema: Json, frame: Json, methods: dict[str, str]) -> Iterator[str]:
    """The schema's root lets anything pass as an extension, so each frame is held to its own method's type."""
    yield from (error.message[:500] for error in Draft202012Validator(schema).iter_errors(frame))
    if "error" in frame:
        yield from mismatches(schema, "Error", frame["error"])
        return
    is_response = "method" not in frame
    method = methods[str(frame["id"])] if is_response else frame["method"]
    names = [
        name
        for name, definition in schema["$defs"].items()
        if definition.get("x-method") == method and name.endswith("Response") == is_response
    ]
    if len(names) != 1:
        yield f"{method}: the schema has no type for it"
        return
    yield from mismatches(schema, names[0], frame["result" if is_response else "params"])


def main() -> None:
    schema, given = json.loads(Path(sys.argv[1]).read_text()), json.load(sys.stdin)
    for frame in given["frames"]:
        for fault in faults(schema, frame, given["methods"]):
            print(fault)


if __name__ == "__main__":
    main()
