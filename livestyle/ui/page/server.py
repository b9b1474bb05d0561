"""The server behind `run --web`: the daemon's events go out to every page, and keys and controls come back.

It runs one asyncio loop on a thread of its own. Each page has its own bounded queue and its own
writer, so one that stops reading is cut off without the others noticing; it reconnects when it wakes.
"""

import asyncio
import logging
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any, Self

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from livestyle.engine.events import Beat, Event, Notice, Status, to_json
from livestyle.engine.midi import NOTE_ON
from livestyle.engine.setup import Action, Command, Value
from livestyle.errors import LivestyleError
from livestyle.live.remote import Ready, Remote
from livestyle.music.tunes import TUNES
from livestyle.ui.page import site
from livestyle.ui.page.jukebox import CHORD_CHANNEL, Jukebox

_HISTORY = 600  # events that a new page is given, to fill its piano roll and meters
_BACKLOG = 4000  # events that a page may fall behind
_VELOCITY = 88

# A browser's spare connections close unused, which the library logs over the readout as errors.
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


class _Sync(msgspec.Struct, tag="sync"):
    page_ms: float


class _Key(msgspec.Struct, tag="key"):
    pitch: Annotated[int, msgspec.Meta(ge=0, le=127)]
    down: bool
    time_ns: float


class _Control(msgspec.Struct, tag="control"):
    action: Action
    value: Value = None


class _Tune(msgspec.Struct, tag="tune"):
    name: str | None  # None stops it


_REQUESTS = msgspec.json.Decoder(_Sync | _Key | _Control | _Tune)


class _Page:
    def __init__(self, connection: ServerConnection) -> None:
        self.connection = connection
        self.held: set[int] = set()
        self.last_key_ns = 0
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue(_BACKLOG)

    def post(self, message: bytes) -> None:
        try:
            self._outbox.put_nowait(message)
        except asyncio.QueueFull:
            self.connection.transport.abort()

    async def keep_writing(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                await self.connection.send(await self._outbox.get(), text=True)


class WebServer:
    """Port 0 takes any free one."""

    def __init__(self, remote: Remote, port: int) -> None:
        self._remote, self._port = remote, port
        self._pages: set[_Page] = set()
        self._latest: dict[str, bytes] = {}  # of the events that state a whole situation
        self._history: deque[bytes] = deque(maxlen=_HISTORY)
        self._jukebox = Jukebox(remote, self._cue)
        self._playing: tuple[asyncio.Task[None], _Page] | None = None

    def __enter__(self) -> Self:
        try:
            listener = socket.create_server(("127.0.0.1", self._port))
        except OSError as error:
            raise LivestyleError(
                f"cannot serve the page on port {self._port}, which is taken or not allowed; "
                "give --web another port, or 0 for any free one"
            ) from error
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = runner.get_loop()
        self._stopping = asyncio.Event()

        def run() -> None:
            with runner:
                runner.run(self._serve(listener))

        self._thread = threading.Thread(target=run, name="web", daemon=True)
        self._thread.start()
        self._remote.listen(self._hear)
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        server = await serve(
            self._attend,
            sock=listener,
            process_request=lambda _, request: site.answer(request),
            compression=None,
            max_size=4096,
            logger=_LOG,
        )
        await self._stopping.wait()
        server.close()
        with suppress(TimeoutError):  # a stalled page or a half-open connection must not delay the exit
            await asyncio.wait_for(server.wait_closed(), 0.3)
        for page in self._pages:
            page.connection.transport.abort()

    def _hear(self, event: Event | Ready) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._publish, event)

    def _publish(self, event: Event | Ready) -> None:
        if isinstance(event, Ready):
            self._latest["ready"] = self._broadcast({"event": "ready", **asdict(event)})
            return
        message = self._broadcast(to_json(event))
        if isinstance(event, Status):
            self._latest["status"] = message
            self._jukebox.status = event
        elif not isinstance(event, Notice):
            self._history.append(message)
        if isinstance(event, Beat):
            self._jukebox.beat = event

    def _broadcast(self, fields: dict[str, Any]) -> bytes:
        message = msgspec.json.encode(fields)
        for page in self._pages:
            page.post(message)
        return message

    def _cue(self, message: bytes, time_ns: int) -> None:
        note = {"pitch": message[1], "velocity": message[2], "chord": message[0] & 15 == CHORD_CHANNEL}
        self._broadcast({"event": "cue", **note, "time_ns": time_ns})

    async def _attend(self, connection: ServerConnection) -> None:
        page = _Page(connection)
        tunes = [
            {"name": name, "title": tune.melody.name, "bpm": tune.bpm, "meter": str(tune.melody.meter)}
            for name, tune in TUNES.items()
        ]
        past = [msgspec.Raw(message) for message in (*self._latest.values(), *self._history)]
        hello = {"event": "hello", "now_ns": self._remote.now_ns(), "tunes": tunes, "past": past}
        page.post(msgspec.json.encode(hello))
        self._pages.add(page)
        writer = asyncio.create_task(page.keep_writing())
        try:
            with suppress(ConnectionClosed):
                async for message in connection:
                    self._obey(page, message)
        finally:
            writer.cancel()
            self._pages.remove(page)
            for pitch in list(page.held):
                self._press(page, _Key(pitch, False, self._remote.now_ns()))
            if self._playing and self._playing[1] is page:
                self._play_tune(page, None)

    def _obey(self, page: _Page, message: str | bytes) -> None:
        try:
            request = _REQUESTS.decode(message)
        except msgspec.DecodeError as error:
            page.post(msgspec.json.encode(to_json(Notice(f"the page sent a bad request: {error}"))))
            return
        match request:
            case _Sync(page_ms):
                reply = {"event": "sync", "page_ms": page_ms, "now_ns": self._remote.now_ns()}
                page.post(msgspec.json.encode(reply))
            case _Key():
                self._press(page, request)
            case _Control(action, value):
                if action == "panic":
                    self._play_tune(page, None)
                self._remote.control(Command(action, value))
            case _Tune(name):
                self._play_tune(page, name)

    def _press(self, page: _Page, key: _Key) -> None:
        (page.held.add if key.down else page.held.discard)(key.pitch)
        # In order and never ahead, or a release could overtake its note.
        page.last_key_ns = int(min(self._remote.now_ns(), max(page.last_key_ns, key.time_ns)))
        self._remote.play(bytes([NOTE_ON, key.pitch, _VELOCITY if key.down else 0]), page.last_key_ns)

    def _play_tune(self, page: _Page, name: str | None) -> None:
        if self._playing:
            self._playing[0].cancel()
        self._playing = None
        if name in TUNES:
            self._playing = asyncio.create_task(self._jukebox.play(TUNES[name])), page
        self._latest["tune"] = self._broadcast({"event": "tune", "name": name if self._playing else None})
