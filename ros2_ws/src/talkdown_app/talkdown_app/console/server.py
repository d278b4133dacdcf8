"""The page's server. Orders and status share a WebSocket; pictures and speech have requests and threads apart."""

import asyncio
import json
import logging
import math
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from talkdown.dialog.stops import is_stop
from talkdown.errors import FlightFault, InputError
from talkdown.pages import PAGE_HEADERS
from talkdown_app.console.desk import Desk
from talkdown_app.console.door import Door
from talkdown_app.console.feed import Feed
from talkdown_app.console.ground import Ground
from talkdown_app.console.speech import MAX_SPEECH_BYTES, Transcriber
from talkdown_app.console.status import Board, marks
from talkdown_app.console.viewfinder import Viewfinder

T = TypeVar("T")
STATUS_PERIOD_S = 0.2
MAX_ORDER_AGE_S = 5.0
LATE = "An instruction was held up on the network, so I have not followed it. Give it again if it still stands."
_VIEW_PERIOD_S = 0.1
_PING_S = 20.0
_MAX_MESSAGE_BYTES = 65_536
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_log = logging.getLogger(__name__)


class _Stop(BaseModel):
    do: Literal["stop"]


class _Ping(BaseModel):
    do: Literal["ping"]
    sent: float = Field(allow_inf_nan=False)


class _Order(BaseModel):
    seen_s: float = Field(allow_inf_nan=False)
    """The time of the last status that the page had."""


class _Say(_Order):
    do: Literal["say"]
    text: str


class _Answer(_Order):
    do: Literal["answer"]
    question: int
    choice: int


_Message = _Stop | _Ping | _Say | _Answer
_MESSAGES: TypeAdapter[_Message] = TypeAdapter(Annotated[_Message, Field(discriminator="do")])


class Server:
    def __init__(self, desk: Desk, board: Board, feed: Feed, ground: Ground, transcriber: Transcriber) -> None:
        self._desk, self._board, self._feed, self._ground, self._transcriber = desk, board, feed, ground, transcriber
        self._page = {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}
        self._threads = {job: ThreadPoolExecutor(1, job) for job in ("status", "view", "ground", "speech")}
        self._sockets: set[web.WebSocketResponse] = set()
        self._viewfinder = Viewfinder()
        self._view: tuple[float, bytes] = -math.inf, b""
        self._stopped_s = -math.inf

    @contextmanager
    def serving(self, door: Door) -> Iterator[None]:
        runner = web.AppRunner(self._application(door), access_log=None, shutdown_timeout=1.0)
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever, name="console", daemon=True)
        thread.start()
        try:
            asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
            site = web.SockSite(runner, door.socket, ssl_context=door.tls)
            asyncio.run_coroutine_threadsafe(site.start(), loop).result()
            yield
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            for job, pool in self._threads.items():
                pool.shutdown(wait=job != "speech", cancel_futures=True)  # The transcriber's own end frees that one.
            loop.close()

    def _application(self, door: Door) -> web.Application:
        @web.middleware
        async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
            host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
            if not door.admits(host, origin, request.match_info.get("token", "")):
                raise web.HTTPForbidden(text="Open the whole address that 'talkdown console' printed.")
            return await handler(request)

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update({**PAGE_HEADERS, "Cache-Control": "no-store"})

        async def close_sockets(_: web.Application) -> None:
            await asyncio.gather(*(each.close(code=WSCloseCode.GOING_AWAY, drain=False) for each in self._sockets))

        application = web.Application(middlewares=[admit], client_max_size=MAX_SPEECH_BYTES + 2)
        application.on_response_prepare.append(add_headers)
        application.on_shutdown.append(close_sockets)
        application.add_routes(
            [
                web.get(f"{door.prefix}/socket", self._converse),
                web.post(f"{door.prefix}/stop", self._stop),
                web.post(f"{door.prefix}/speech", self._transcribe),
                web.get(f"{door.prefix}/view", self._show_view),
                web.get(f"{door.prefix}/ground", self._show_ground),
                web.get(f"{door.prefix}/{{name:[a-z.]*}}", self._show_page),
            ]
        )
        return application

    async def _on(self, job: str, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads[job], work)
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        except FlightFault as fault:
            raise web.HTTPServiceUnavailable(text=str(fault)) from None

    # Orders and status

    async def _converse(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(timeout=1.0, heartbeat=_PING_S, max_msg_size=_MAX_MESSAGE_BYTES, compress=False)
        await socket.prepare(request)
        self._sockets.add(socket)
        pings: asyncio.Queue[float] = asyncio.Queue()
        # Reading never waits for writing, so a page that is slow to listen can still stop the drone.
        telling = asyncio.create_task(self._tell(socket, pings))
        try:
            async for received in socket:
                if received.type is not WSMsgType.TEXT:
                    continue
                try:
                    message = _MESSAGES.validate_json(received.data)
                except ValidationError:
                    self._desk.note("notice", "The page sent something that I could not read.")
                    continue
                if isinstance(message, _Ping):
                    pings.put_nowait(message.sent)
                else:
                    self._obey(message)
        finally:
            telling.cancel()
            self._sockets.discard(socket)
        return socket

    def _obey(self, message: _Stop | _Say | _Answer) -> None:
        if isinstance(message, _Stop):
            self._desk.stop()
        elif isinstance(message, _Say) and is_stop(message.text):
            self._desk.stop(message.text)
        elif message.seen_s < max(self._stopped_s, time.monotonic() - MAX_ORDER_AGE_S):
            self._desk.note("notice", LATE)
        elif isinstance(message, _Say):
            self._desk.say(message.text)
        else:
            self._desk.answer(message.question, message.choice)

    async def _tell(self, socket: web.WebSocketResponse, pings: "asyncio.Queue[float]") -> None:
        told: dict[str, Any] = {}
        try:
            while True:
                status = await self._on("status", self._board.read)
                news = {name: section for name, section in status.items() if name not in told or told[name] != section}
                await socket.send_json(news | {"now_s": time.monotonic()})
                told = status
                with suppress(asyncio.TimeoutError):
                    await socket.send_json({"pong": await asyncio.wait_for(pings.get(), STATUS_PERIOD_S)})
        except ConnectionError:
            pass
        except Exception:  # The page takes the silence for a lost connection, and tries again.
            _log.exception("The console's status failed")

    async def _stop(self, _: web.Request) -> web.Response:
        """For a page whose socket is down. It voids whatever that socket may still deliver."""
        self._stopped_s = time.monotonic()
        self._desk.stop()
        return web.Response(status=204)

    # Everything that may take a while

    async def _transcribe(self, request: web.Request) -> web.Response:
        """Only gives the words back. An empty recording loads the model, while the operator still speaks."""
        pcm = await request.read()
        if not pcm:
            await self._on("speech", self._transcriber.load)
        text = await self._on("speech", lambda: self._transcriber.transcribe(pcm))
        return web.json_response({"text": text, "is_stop": is_stop(text)})

    async def _show_view(self, request: web.Request) -> web.Response:
        body = await self._on("view", self._compose_view)
        version = str(zlib.crc32(body))
        if request.query.get("have") == version:
            return web.Response(status=204)
        return web.Response(body=body, content_type="application/json", headers={"View-Version": version})

    def _compose_view(self) -> bytes:
        if time.monotonic() - self._view[0] > _VIEW_PERIOD_S:
            composed = self._viewfinder.compose(self._feed.view(), marks(self._feed.decision, self._desk.question))
            self._view = time.monotonic(), json.dumps(composed).encode()
        return self._view[1]

    async def _show_ground(self, _: web.Request) -> web.Response:
        def draw() -> bytes | None:
            state = self._feed.vitals().state
            return self._ground.picture(state.home) if state and state.home else None

        picture = await self._on("ground", draw)
        return web.Response(body=picture, content_type="image/jpeg") if picture else web.Response(status=204)

    async def _show_page(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in self._page:
            raise web.HTTPNotFound
        return web.Response(body=self._page[name], content_type=_TYPES[PurePath(name).suffix], charset="utf-8")
