"""Serves the page to its owner alone: on loopback, under its own host name, behind a token."""

import hmac
import re
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from ..engine.display import visible
from ..engine.errors import WorkbenchError, explain
from ..workbench.context import Workbench
from .feed import EventFeed

LOOPBACK = "127.0.0.1"
MOST_STREAMS, MOST_CONNECTIONS = 8, 32
_ASSETS = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "icon.svg": ("icon.svg", "image/svg+xml"),
    **{f"{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "dom", "chart", "stream", "theme")},
}
_MESSAGE = re.compile(r"messages/([0-9]{1,18})")
_WRONG_ADDRESS = (
    "This address is incomplete, or is from before a restart: each start has a new one.\n"
    "Open the whole address that `hermes-tui serve` printed. `hermes-tui serve --status` prints it again."
)
_HEADERS = {
    # Trusted Types makes the browser itself refuse to turn any string into HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Dashboard(ThreadingTCPServer):
    """The page's HTTP server."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would let two programs share the port
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, workbench: Workbench, port: int = 0) -> None:
        self.token = secrets.token_urlsafe(24)
        self.feed = EventFeed(workbench)
        self.streams = threading.BoundedSemaphore(MOST_STREAMS)
        self._connections = threading.BoundedSemaphore(MOST_CONNECTIONS)
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            hint = "Choose another, or leave --port out to take a free one."
            raise WorkbenchError(f"Port {port} cannot be used: {error.strerror}.", hint) from error

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/{self.token}/"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._connections.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except (ConnectionError, TimeoutError):
            pass  # The browser has gone.
        finally:
            self._connections.release()

    def server_close(self) -> None:
        self.feed.close()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard
    timeout = 10

    def do_GET(self) -> None:
        token, slash, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not self._names_this_machine():
            self._refuse(HTTPStatus.FORBIDDEN, "Open this page through 127.0.0.1 or localhost.")
        elif not hmac.compare_digest(token.encode(errors="replace"), self.server.token.encode()):
            self._refuse(HTTPStatus.FORBIDDEN, _WRONG_ADDRESS)
        elif not slash:
            self._begin(HTTPStatus.FOUND, "text/plain", Location=f"/{self.server.token}/")
        elif name == "events":
            self._stream()
        elif name in _ASSETS:
            file, kind = _ASSETS[name]
            self._begin(HTTPStatus.OK, kind)
            self.wfile.write((Path(__file__).with_name("assets") / file).read_bytes())
        elif message := _MESSAGE.fullmatch(name):
            self._message(int(message[1]))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def _names_this_machine(self) -> bool:
        """Whether the Host header names this machine, against DNS rebinding.

        Any port will do, since an SSH tunnel may change it.
        """
        hosts = self.headers.get_all("Host") or []
        name, _, port = hosts[0].lower().partition(":") if len(hosts) == 1 else ("", "", "")
        return name in (LOOPBACK, "localhost") and (not port or port.isdecimal())

    def _stream(self) -> None:
        if not self.server.streams.acquire(blocking=False):
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"{MOST_STREAMS} browsers are following already. Close one.")
            return
        try:
            self._begin(HTTPStatus.OK, "text/event-stream")
            for events in self.server.feed.stream():
                self.wfile.write(events)
        finally:
            self.server.streams.release()

    def _message(self, row_id: int) -> None:
        try:
            text = self.server.feed.live.message(row_id)
        except (WorkbenchError, OSError) as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, visible(str(explain(error))))
            return
        if text is None:
            self._refuse(HTTPStatus.NOT_FOUND, "This message is not among the recent events.")
        else:
            self._begin(HTTPStatus.OK, "text/plain")
            self.wfile.write(text.encode(errors="replace"))

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._begin(status, "text/plain")
        self.wfile.write(f"{reason}\n".encode())

    def _begin(self, status: HTTPStatus, kind: str, **more: str) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", **_HEADERS, **more}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: a request's path holds the token."""
