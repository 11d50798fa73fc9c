"""As much of a W&B server as the real client needs, on loopback."""

import gzip
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Server(ThreadingHTTPServer):
    """`fault(operation)` gives a status with which to refuse a request, or None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.connections = 0
        self.runs = {}
        self.files = defaultdict(set)
        self.fault = lambda operation: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        """A client that gives up hangs up."""

    def answer(self, operation, given):
        run = self.runs.get(given.get("name") or given.get("run"))
        if operation == "UpsertBucket":
            return {"upsertBucket": {"bucket": self._upsert(given), "serverSettings": {"serverMessages": []}}}
        if operation == "RunResumeStatus":
            return {
                "model": {
                    "id": "p",
                    "name": "p",
                    "entity": {"id": "e", "name": "me"},
                    "bucket": run and _bucket(run),
                }
            }
        if operation == "CreateRunFiles":
            files = [
                {"name": name, "uploadUrl": f"{self.url}/put/{given['run']}/{name}"}
                for name in given["files"]
            ]
            return {"createRunFiles": {"runID": given["run"], "uploadHeaders": [], "files": files}}
        if "Run" in operation and run:
            return {"project": {"run": _bucket(run)}}
        return {
            "viewer": {"id": "u", "entity": "me", "username": "me", "flags": "{}", "teams": {"edges": []}}
        }

    def _upsert(self, given):
        name = given.get("name") or given["id"]
        run = self.runs.setdefault(name, {"name": name, "history": [], "summary": {}, "entity": "me"})
        run |= {key: value for key, value in given.items() if value is not None}
        return _bucket(run)

    def stream(self, name, files):
        run = self.runs[name]
        if history := files.get("wandb-history.jsonl"):
            rows = [json.loads(line) for line in history["content"]]
            run["history"][history["offset"] : history["offset"] + len(rows)] = rows
        if summary := files.get("wandb-summary.json"):
            run["summary"] = json.loads(summary["content"][-1])


def _bucket(run):
    entity = {"id": "e", "name": run["entity"]}
    return {
        **dict.fromkeys(["id", "name", "displayName"], run["name"]),
        **dict.fromkeys(["eventsLineCount", "logLineCount"], 0),
        "project": {"id": "p", "name": run["project"], "entity": entity},
        "config": run.get("config", "{}"),
        "summaryMetrics": json.dumps(run["summary"]),
        "historyLineCount": len(run["history"]),
        "historyTail": json.dumps([json.dumps(row) for row in run["history"][-1:]]),
        "eventsTail": "[]",
        "wandbConfig": '{"t": 1}',
        "state": "finished",
        "tags": [],
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        asked = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
        streams = self.path.endswith("/file_stream")
        operation = "stream" if streams else re.search(r"(?:query|mutation)\s+(\w+)", asked["query"])[1]
        if status := self.server.fault(operation):
            return self._reply(status, {"errors": [{"message": "refused"}]})
        if streams:
            self.server.stream(self.path.split("/")[-2], asked.get("files") or {})
            return self._reply(200, {"exitcode": None, "limits": {}})
        return self._reply(200, {"data": self.server.answer(operation, asked.get("variables") or {})})

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        _, _, run, name = unquote(self.path).split("/", 3)
        self.server.files[run].add(name)
        self._reply(200, {})

    def _reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Silent."""
