"""The server behind `run --web`: the daemon's events go out to every page, and their requests come back.

It runs one asyncio loop on a thread of its own. Reading and writing files is left to `errands`.
"""

import asyncio
import logging
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Self

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from livestyle.engine.events import Beat, Event, Notice, Status, to_json
from livestyle.engine.setup import Command
from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_FILE_BYTES
from livestyle.live.remote import Ready, Remote
from livestyle.ui.page import errands, recent, requests, site
from livestyle.ui.page.jukebox import Jukebox
from livestyle.ui.page.shelf import Shelf
from livestyle.ui.page.visitor import Visitor

_HISTORY = 1500  # events that a new page is given, to fill its piano roll and meters

# A browser's spare connections close unused, which the library logs over the readout as errors.
_LOG = logging.getLogger(__name__)
_LOG.addHandler(logging.NullHandler())


class WebServer:
    """Port 0 takes any free one."""

    def __init__(self, remote: Remote, port: int) -> None:
        self._remote, self._port = remote, port
        self._pages: set[Visitor] = set()
        self._latest: dict[str, bytes] = {}  # of the events that state a whole situation
        self._history: deque[bytes] = deque(maxlen=_HISTORY)
        self._shelf, self._recent = Shelf(), recent.Recent()
        self._jukebox = Jukebox(remote, self._cue, self._reach_bar)
        self._playing: tuple[Visitor, requests.Play] | None = None  # with the bar that it has reached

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
            max_size=errands.CHUNK_BYTES,
            logger=_LOG,
        )
        await self._stopping.wait()
        self._jukebox.stop()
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
        self._recent.hear(event, message)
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
        self._broadcast({"event": "cue", "data": list(message), "time_ns": time_ns})

    def _reach_bar(self, bar: int, time_ns: int) -> None:
        assert self._playing
        self._playing[1].bar = bar
        self._show_tune(reached=True)

    def _show_tune(self, *, reached: bool = False) -> None:
        """`reached` says that the same tune has played on to another bar."""
        fields: dict[str, Any] = {"event": "tune", "name": None, "reached": reached}
        if self._playing and (loop := self._shelf.loops.get(name := self._playing[1].name or "")):
            backing = sorted(channel + 1 for channel in loop.cast.backing)
            fields |= {"name": name, "bar": self._playing[1].bar, "backing": backing}
        self._latest["tune"] = self._broadcast(fields)

    async def _attend(self, connection: ServerConnection) -> None:
        page = Visitor(connection, self._remote)
        page.tell(
            {
                "event": "hello",
                "now_ns": self._remote.now_ns(),
                "tunes": self._shelf.listing(),
                "chunk_bytes": errands.CHUNK_BYTES,
                "max_file_bytes": MAX_FILE_BYTES,
                "past": [msgspec.Raw(message) for message in (*self._latest.values(), *self._history)],
            }
        )
        self._pages.add(page)
        try:
            with suppress(ConnectionClosed):
                async for message in connection:
                    try:
                        self._obey(page, message)
                    except msgspec.DecodeError as error:
                        page.warn(f"the page sent a bad request: {error}")
                    except LivestyleError as error:
                        page.warn(str(error))
        finally:
            self._pages.remove(page)
            page.leave()
            if self._playing and self._playing[0] is page:
                self._stop_tune()

    def _obey(self, page: Visitor, message: str | bytes) -> None:
        if isinstance(message, bytes):
            if whole := page.take(message):
                page.start_errand("open", self._open(page, *whole))
            return
        match request := requests.DECODER.decode(message):
            case requests.Sync(page_ms):
                page.tell({"event": "sync", "page_ms": page_ms, "now_ns": self._remote.now_ns()})
            case requests.Midi(data, time_ns):
                page.play(bytes(data), time_ns)
            case requests.LetGo():
                page.let_go()
            case requests.Control(action, value, part):
                if action == "panic":
                    self._stop_tune()
                self._remote.control(Command(action, value, part))
            case requests.Play():
                self._play_tune(page, request)
            case requests.Open():
                page.expect(request)
            case requests.ChooseMelody():
                page.start_errand("open", self._choose_melody(request))
            case requests.Save():
                page.start_errand(request.kind, self._save(page, request))

    def _play_tune(self, page: Visitor, request: requests.Play) -> None:
        if not (loop := self._shelf.loops.get(request.name or "")):
            self._stop_tune()
            return
        request.bar = min(request.bar, len(loop.bars) - 1)
        self._jukebox.start(loop, request.bar, request.part)
        self._recent.mark_tune(True, self._remote.now_ns())
        self._playing = page, request
        self._show_tune()

    def _stop_tune(self) -> None:
        if self._playing:
            self._playing = None
            self._jukebox.stop()
            self._recent.mark_tune(False, self._remote.now_ns())
            self._show_tune()

    async def _open(self, page: Visitor, upload: requests.Open, chunks: list[bytes]) -> None:
        name = await self._shelf.open(upload.name, chunks)
        self._broadcast({"event": "tunes", "tunes": self._shelf.listing()})
        self._play_tune(page, requests.Play(name, part=upload.part))
        if remarks := self._shelf.loops[name].remarks:
            page.tell(to_json(Notice(f"{upload.name}: {'; '.join(remarks)}", "info")))

    async def _choose_melody(self, request: requests.ChooseMelody) -> None:
        await self._shelf.choose_melody(request.name, request.instrument)
        self._broadcast({"event": "tunes", "tunes": self._shelf.listing()})
        if self._playing and self._playing[1].name == request.name:
            self._play_tune(*self._playing)

    async def _save(self, page: Visitor, request: requests.Save) -> None:
        # A page sounds a tune or its answer, never both. MIDI of live playing keeps both, as a take does.
        stretch = self._recent.stretch
        heard = {"played": request.played, "restyled": request.restyled}
        if stretch.is_of_tune:
            heard = {"played": not request.restyled, "restyled": request.restyled}
        elif request.kind == "mid" or not any(heard.values()):
            heard = dict.fromkeys(heard, True)
        tracks = [track for track in heard if heard[track]]
        status = self._jukebox.status
        for chunk in await errands.run(recent.file_bytes, stretch.chunks(), request.kind, tracks, status):
            page.post(chunk, text=False)
        page.tell({"event": "saved", "kind": request.kind})
