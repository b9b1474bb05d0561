"""One open page, as the server knows it."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from livestyle.engine import midi
from livestyle.engine.events import Notice, to_json
from livestyle.engine.output.sounding import Sounding
from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import MAX_FILE_BYTES
from livestyle.live.remote import Remote
from livestyle.ui.page.requests import Open

_BACKLOG = 4000  # messages that a page may fall behind


class Visitor:
    """It has its own bounded queue and writer, so one that stops reading is cut off and delays no other."""

    def __init__(self, connection: ServerConnection, remote: Remote) -> None:
        self.connection, self._remote = connection, remote
        self._outbox: asyncio.Queue[tuple[bytes, bool]] = asyncio.Queue(_BACKLOG)
        self._sounding, self._last_played_ns = Sounding(), 0
        self._writer = asyncio.create_task(self._keep_writing())
        self._errands: dict[str, asyncio.Task[None]] = {}
        self._upload: Open | None = None
        self._chunks: list[bytes] = []
        self._missing_bytes = 0

    def post(self, message: bytes, *, text: bool = True) -> None:
        try:
            self._outbox.put_nowait((message, text))
        except asyncio.QueueFull:
            self.connection.transport.abort()

    def tell(self, fields: dict[str, Any]) -> None:
        self.post(msgspec.json.encode(fields))

    def warn(self, text: str) -> None:
        self.tell(to_json(Notice(text)))

    def play(self, data: bytes, time_ns: float) -> None:
        if not midi.understood(data):
            raise LivestyleError(f"the page sent a bad request: {data.hex(' ')} is not a MIDI message")
        self._sounding.hear(data)
        # In order and never ahead, or a release could overtake its note.
        self._last_played_ns = int(min(self._remote.now_ns(), max(self._last_played_ns, time_ns)))
        self._remote.play(data, self._last_played_ns)

    def let_go(self) -> None:
        for release in self._sounding.releases():
            self.play(release, self._remote.now_ns())

    def expect(self, upload: Open) -> None:
        self._upload, self._chunks, self._missing_bytes = None, [], upload.size
        if not 0 < upload.size <= MAX_FILE_BYTES:
            cause = f"is larger than {MAX_FILE_BYTES >> 20} MB, which is the limit"
            raise LivestyleError(f"{upload.name}: {cause if upload.size else 'is empty'}")
        self._upload = upload

    def take(self, chunk: bytes) -> tuple[Open, list[bytes]] | None:
        """Take a piece of the file that is expected, and return the file once it is whole."""
        upload, self._missing_bytes = self._upload, self._missing_bytes - len(chunk)
        if upload is None:
            return None
        self._chunks.append(chunk)
        if self._missing_bytes > 0:
            return None
        self._upload, chunks, self._chunks = None, self._chunks, []
        if self._missing_bytes:
            raise LivestyleError(f"{upload.name}: is longer than the page said")
        return upload, chunks

    def start_errand(self, name: str, errand: Coroutine[Any, Any, None]) -> None:
        """Run slow work in place of any of the same name. The page is told when it starts and ends."""

        async def run() -> None:
            self.tell({"event": "errand", "name": name, "busy": True})
            try:
                await errand
            except (LivestyleError, OSError) as error:
                self.warn(str(error))
            self.tell({"event": "errand", "name": name, "busy": False})

        if name in self._errands:
            self._errands[name].cancel()
        self._errands[name] = asyncio.create_task(run())
        self._errands[name].add_done_callback(lambda _: errand.close())  # in case it never began

    def leave(self) -> None:
        for task in (self._writer, *self._errands.values()):
            task.cancel()
        self.let_go()

    async def _keep_writing(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                message, text = await self._outbox.get()
                await self.connection.send(message, text=text)
