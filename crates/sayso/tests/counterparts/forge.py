"""Stands for GitHub, as a proxy: git's own HTTP backend behind a password, and the queries that `gh pr create` makes.

Takes a port and the folder of the repositories. Prints each pull request that is opened.
"""

import base64
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import urlsplit

TOKEN = "a-token"
URL = "http://github.localhost/team/app/pull/1"
opened: list[dict[str, Any]] = []


def answer(query: str, variables: dict[str, Any]) -> dict[str, Any]:
    if "createPullRequest" in query:
        opened.append(variables["input"])
        print(json.dumps(variables["input"]), flush=True)
        return {"createPullRequest": {"pullRequest": {"id": "1", "url": URL}}}
    if "pullRequests(" in query:
        known = [{"number": 1, "url": URL, "state": "OPEN"} | request for request in opened]
        return {"repository": {"pullRequests": {"nodes": known}, "defaultBranchRef": {"name": "main"}}}
    app = {"id": "app", "name": "app", "owner": {"login": "team"}, "defaultBranchRef": {"name": "main"}}
    return {"repository": app | {"viewerPermission": "WRITE"}}


class Forge(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.do_POST()

    def do_POST(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind, _, secret = self.headers.get("Authorization", "").partition(" ")
        if (base64.b64decode(secret).decode().partition(":")[2] if kind == "Basic" else secret) != TOKEN:
            self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        if url.path == "/graphql":
            request = json.loads(body)
            data = answer(request["query"], request.get("variables", {}))
            reply = b"Content-Type: application/json\r\n\r\n" + json.dumps({"data": data}).encode()
        else:
            request_facts = {"REQUEST_METHOD": self.command, "PATH_INFO": url.path, "QUERY_STRING": url.query}
            request_facts |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "REMOTE_USER": "someone"}
            env = os.environ | request_facts | {"GIT_PROJECT_ROOT": sys.argv[2], "GIT_HTTP_EXPORT_ALL": "1"}
            reply = subprocess.run(["git", "http-backend"], input=body, env=env, stdout=subprocess.PIPE).stdout
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Forge).serve_forever()
