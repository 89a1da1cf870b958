"""A model on loopback, in any of three protocols. It records every request, and says what a test tells it to."""

import itertools
import json
import os
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .scripted_protocols import ENDPOINTS

CONTEXT_LENGTH = 64_000
SUMMARY = "## Goal\nTidy the tally service.\n## Next step\nCarry on with the review."
_call_numbers = itertools.count(1)


@dataclass(frozen=True)
class Request:
    body: dict
    turn: bool
    """False for a side request, such as a summary or a title."""
    prompt_tokens: int
    cached_tokens: int


@dataclass(frozen=True)
class Refusal:
    status: int = 400
    message: str = "refused"


def call(name, /, **arguments):
    """A reply that calls one tool. Add such replies together for parallel calls."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return [{"id": f"call_{next(_call_numbers)}", "type": "function", "function": function}]


class ScriptedModel:
    """Agent turns are answered from `script`, and other requests by `aside`.

    A reply is text, `call(...)`, a whole message, a `Refusal`, or a function from the request's body to one of those.
    Usage is a quarter of the request's characters, and what it shares with the last turn's start counts as cached.
    """

    def __init__(self, aside=SUMMARY, context_length=CONTEXT_LENGTH):
        self.aside = aside
        self.context_length = context_length
        self.pricing = None
        """Dollars for a token, as an endpoint lists them beside its models."""
        self.is_turn = lambda body: bool(body.get("tools"))
        self.requests = []
        self._replies = deque()
        self._last_turn = ""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def turns(self):
        return [request for request in self.requests if request.turn]

    def script(self, *replies):
        """Set the next replies. Once they run out, the model says "Done."."""
        self._replies = deque(replies)

    def answer(self, body):
        text = _as_provider_reads(body)
        cached = len(os.path.commonprefix([text, self._last_turn]))  # noqa: RUF071
        request = Request(body, self.is_turn(body), len(text) // 4, cached // 4)
        self.requests.append(request)
        reply = self.aside
        if request.turn:
            self._last_turn = text
            reply = self._replies.popleft() if self._replies else "Done."
        return request, reply(body) if callable(reply) else reply


def _as_provider_reads(body):
    system = [body[key] for key in ("system", "instructions") if key in body]
    parts = [body.get("tools") or [], *system, *body.get("messages", body.get("input"))]
    return "\n".join(json.dumps(part, ensure_ascii=False, sort_keys=True) for part in parts)


def _message(reply):
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    return {"role": "assistant", "content": None, "tool_calls": reply} if isinstance(reply, list) else reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        model = self.server.model
        listed = {"id": "scripted", "context_length": model.context_length}
        models = {"data": [listed | ({"pricing": model.pricing} if model.pricing else {})]}
        self._send(*((200, json.dumps(models)) if self.path == "/v1/models" else (404, "{}")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        respond = next((respond for path, respond in ENDPOINTS.items() if self.path.endswith(path)), None)
        if respond is None:
            self._send(404, "{}")
            return
        request, reply = self.server.model.answer(body)
        if isinstance(reply, Refusal):
            self._send(reply.status, json.dumps({"error": {"message": reply.message}}))
        else:
            with suppress(ConnectionError):
                self._send(200, *respond(request, _message(reply)))

    def _send(self, status, text, kind="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
