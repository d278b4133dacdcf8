"""Serves the review page on loopback.

Every address holds a secret that only the terminal is told, so neither another site in the browser nor another user of
the machine can read the imagery or change a label.
"""

import json
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from talkdown.errors import FlightFault, InputError
from talkdown.inputs import explain
from talkdown.pages import PAGE_HEADERS, is_own_origin, names_loopback
from talkdown_training.annotation.review import Change, Metres, Review

_PAGE = {
    "": ("index.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_MAX_BODY_BYTES = 1_000_000
_JSON = "application/json"
_PAUSE_S = 3.0
"""The output is written again only once the reviewer pauses, since a large one takes seconds."""


class _Picture(BaseModel):
    episode: str = ""
    east: Metres
    north: Metres
    side: float = Field(ge=2, le=5000)
    px: int = Field(ge=16, le=1024)


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, review: Review, port: int = 0) -> None:
        self.review, self.secret, self.lock = review, secrets.token_urlsafe(16), threading.Lock()
        self.changed_s = math.inf
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot serve on port {port}: {error}") from error
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}/"

    def service_actions(self) -> None:
        if time.monotonic() - self.changed_s > _PAUSE_S:
            with self.lock, suppress(InputError, FlightFault):  # The command tries again as it ends, and says why.
                self.changed_s = math.inf
                self.review.publish()

    def serve_until_done(self) -> None:
        with suppress(KeyboardInterrupt):
            self.serve_forever(0.1)
        # Waits for a change that is being saved, and lets no other begin.
        self.lock.acquire()


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 30

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, respond: Callable[[str, dict[str, str]], tuple[bytes, str]]) -> None:
        address = urlsplit(self.path)
        secret, _, name = address.path[1:].partition("/")
        host = self.headers.get("Host", "")
        is_ours = names_loopback(host) and is_own_origin(host, self.headers.get("Origin"))
        if not (is_ours and secrets.compare_digest(secret.encode(), self.server.secret.encode())):
            return self._send(HTTPStatus.FORBIDDEN, b"Open the address that 'talkdown annotate --review' printed.")
        try:
            self._send(HTTPStatus.OK, *respond(name, dict(parse_qsl(address.query))))
        except ValidationError as error:
            self._send(HTTPStatus.BAD_REQUEST, explain(error).encode())
        except (InputError, FlightFault) as error:
            self._send(HTTPStatus.BAD_REQUEST, str(error).encode())
        else:
            if (self.command, name) == ("POST", "done"):
                self.server.shutdown()
        return None

    def _get(self, name: str, query: dict[str, str]) -> tuple[bytes, str]:
        review = self.server.review
        if name in _PAGE:
            file, kind = _PAGE[name]
            return (files("talkdown_training.annotation") / "page" / file).read_bytes(), f"{kind}; charset=utf-8"
        with self.server.lock:
            if name == "items":
                return json.dumps(review.listing()).encode(), _JSON
            if name == "spares":
                return review.spares(query.get("episode", "")), _JSON
            if name == "picture":
                asked = _Picture.model_validate(query)
                image = review.ground(asked.episode).render(np.array([asked.east, asked.north]), asked.side, asked.px)
                return cv2.imencode(".jpg", image[..., ::-1])[1].tobytes(), "image/jpeg"
        raise InputError("no such page")

    def _post(self, name: str, query: dict[str, str]) -> tuple[bytes, str]:
        length = self.headers.get("Content-Length", "")
        if self.headers.get_content_type() != _JSON or not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
            raise InputError(f"send up to {_MAX_BODY_BYTES} bytes of JSON")
        changes = TypeAdapter(list[Change]).validate_json(self.rfile.read(int(length)))
        if name == "done":
            return b"{}", _JSON
        if name != "changes":
            raise InputError("no such page")
        with self.server.lock:
            self.server.changed_s = time.monotonic()
            return json.dumps(self.server.review.apply(changes)).encode(), _JSON

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
        caching = "private, max-age=3600" if kind == "image/jpeg" else "no-store"
        headers = {**PAGE_HEADERS, "Content-Type": kind, "Content-Length": str(len(body)), "Cache-Control": caching}
        with suppress(ConnectionError):  # The page drops pictures that it has scrolled past.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
