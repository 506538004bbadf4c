"""Plays whoever gets something from Sayso, with libraries that are not ours.

Takes a job's name, reads its input as JSON and prints its result as JSON. Whatever does not verify raises.
"""

import base64
import json
import sys
from importlib import import_module
from typing import Any

import jwt
import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

Json = dict[str, Any]

BROWSER_KEY = ec.derive_private_key(0x5A150, ec.SECP256R1())
BROWSER_AUTH = bytes(range(16))


def encoded(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def webhook(given: Json) -> Any:
    return import_module("standardwebhooks").Webhook(given["secret"]).verify(bytes(given["body"]), given["headers"])


def browser_keys(_: Json) -> Json:
    public = BROWSER_KEY.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return {"p256dh": encoded(public), "auth": encoded(BROWSER_AUTH)}


def push(given: Json) -> Json:
    """First as the push service, which checks who signed, then as the browser."""
    fields = dict(field.split("=", 1) for field in given["authorization"].removeprefix("vapid ").split(", "))
    signer = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), base64.urlsafe_b64decode(fields["k"] + "="))
    claims = jwt.decode(fields["t"], signer, ["ES256"], audience=given["origin"], options={"require": ["exp"]})
    message = import_module("http_ece").decrypt(bytes(given["body"]), private_key=BROWSER_KEY, auth_secret=BROWSER_AUTH)
    return {"signer": fields["k"], "contact": claims["sub"], "message": json.loads(message)}


def scan(given: Json) -> Any:
    """Reads rows in which 1 is dark as a plain camera would, which takes no code that is light on dark."""
    light = np.pad(np.array([[square == "0" for square in row] for row in given["rows"]]), 4, constant_values=True)
    picture = (np.kron(light, np.ones((6, 6))) * 255).astype(np.uint8)
    return import_module("zxingcpp").read_barcode(picture, try_invert=False).text


JOBS = {job.__name__: job for job in (webhook, browser_keys, push, scan)}
json.dump(JOBS[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
