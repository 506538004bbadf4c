"""Checks an OpenAPI document, and recorded exchanges against it, with validators that are not ours.

Reads {"document", "exchanges"} and prints each fault on a line. An operation with no exchange is a fault too.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, urlsplit

from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

Json = dict[str, Any]


def operations(document: Json) -> Iterator[tuple[str, Json]]:
    for path, item in document["paths"].items():
        for method in item.keys() & {"get", "put", "post", "patch", "delete"}:
            yield f"{method.upper()} {path}", item[method]


def mismatches(document: Json, content: Json, media_type: str, body: Any) -> Iterator[str]:
    if "schema" not in content.get(media_type, {}):
        yield f"no schema for {media_type}"
        return
    schema = content[media_type]["schema"] | {"components": document["components"]}
    for error in Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER).iter_errors(body):
        yield f"{error.json_path}: {error.message}"


def exchange_faults(document: Json, operation: Json, exchange: Json) -> Iterator[str]:
    declared = {parameter["name"] for parameter in operation.get("parameters", [])}
    for name in parse_qs(urlsplit(exchange["path"]).query).keys() - declared:
        yield f"the parameter {name} is not declared"
    if exchange["sent"] is not None and exchange["status"] < 300:
        content = operation.get("requestBody", {}).get("content", {})
        yield from mismatches(document, content, "application/json", exchange["sent"])
    responses = operation["responses"]
    status = str(exchange["status"])
    response = responses.get(status) or responses.get(f"{status[0]}XX") or responses.get("default")
    if response is None:
        yield f"the status {status} is not declared"
        return
    if "$ref" in response:
        response = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
    for body in exchange["bodies"]:
        yield from mismatches(document, response.get("content", {}), exchange["media_type"], body)


def faults(document: Json, exchanges: list[Json]) -> Iterator[str]:
    for error in OpenAPIV31SpecValidator(document).iter_errors():
        yield f"the document: {error.message}"
    by_route = dict(operations(document))
    unused = set(by_route)
    for exchange in exchanges:
        asked = f"{exchange['method']} {urlsplit(exchange['path']).path}"
        route = next((route for route in by_route if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", route), asked)), None)
        if route is None:
            yield f"{asked}: not in the document"
            continue
        unused.discard(route)
        yield from (f"{route}: {fault}" for fault in exchange_faults(document, by_route[route], exchange))
    yield from (f"{route}: no exchange tried it" for route in sorted(unused))


if __name__ == "__main__":
    for fault in faults(**json.load(sys.stdin)):
        print(fault)
