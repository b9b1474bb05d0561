"""The live readout: it owns the terminal, redraws on each beat, and turns keys into controls."""

import threading
import time
from contextlib import ExitStack, suppress
from typing import Self

from rich.console import Console
from rich.control import Control
from rich.segment import Segment, Segments

from livestyle.engine.events import Event, NoteEvent, Notice
from livestyle.engine.setup import Command
from livestyle.live.remote import Ready, Remote
from livestyle.ui.terminal import panel
from livestyle.ui.terminal.keys import KeyReader, key_reader
from livestyle.ui.terminal.lines import plain_line
from livestyle.ui.terminal.scene import Scene

_COMMANDS = {
    "right": Command("next"),
    "left": Command("previous"),
    "t": Command("tap"),
    "b": Command("bypass"),
    "h": Command("hold"),
    "c": Command("click"),
    "k": Command("lock_key"),
    "m": Command("mode"),
    "v": Command("variation"),
    "d": Command("delay"),
    "a": Command("accompaniment"),
    "p": Command("panic"),
    " ": Command("panic"),
    **{str(number): Command("style", number) for number in range(10)},
}
_AMOUNT_STEPS = {"up": 0.1, "+": 0.1, "=": 0.1, "down": -0.1, "-": -0.1}
_KEY_HELP = {
    "←→": "style",
    "↑↓": "amount",
    "v": "vary",
    "d": "delay",
    "t": "tap",
    "b": "bypass",
    "h": "hold",
    "p": "panic",
    "q": "quit",
}
_NOTICE_SECONDS = 12  # an error stays until the next notice
_IDLE_SECONDS = 0.25
_FRAME_SECONDS = 0.04  # a knob sends far more changes than an eye can follow


class Readout:
    def __init__(self, remote: Remote, console: Console | None = None) -> None:
        self._remote = remote
        self._console = console or Console()
        self._scene = Scene()
        self._lock = threading.Lock()  # guards the scene; never held while writing to the terminal
        self._changed = threading.Event()
        self._closed = False
        self._notice_expires = 0.0
        # The amount last asked for, and until when to step from that. The status lags a key that is held.
        self._asked_amount = (0.0, 0.0)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            read_keys = stack.enter_context(key_reader())
            stack.callback(self._restore_screen)
            self._console.set_alt_screen(True)
            self._console.show_cursor(False)
            for job in (self._keep_drawing, lambda: self._keep_reading(read_keys)):
                thread = threading.Thread(target=job, name="readout", daemon=True)
                thread.start()
                stack.callback(thread.join, 1)
            stack.callback(self._close)
            self._remote.listen(self._hear)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def _close(self) -> None:
        self._closed = True
        self._changed.set()

    def _restore_screen(self) -> None:
        with suppress(OSError):  # the terminal may be why we are stopping
            self._console.show_cursor(True)
            self._console.set_alt_screen(False)
            if self._scene.notice:  # it would vanish with the screen, perhaps unread
                self._console.out(plain_line(self._scene.notice), highlight=False)

    def _hear(self, event: Event | Ready) -> None:
        with self._lock:
            notice = self._scene.notice
            self._scene.update(event)
            if self._scene.notice is not notice:
                self._notice_expires = time.monotonic() + _NOTICE_SECONDS
        if not isinstance(event, NoteEvent):  # notes are drawn at the next beat
            self._changed.set()

    def _keep_drawing(self) -> None:
        shown: list[panel.Line] = []
        size = None
        while not self._closed:
            changed = self._changed.wait(4 * _IDLE_SECONDS)
            self._changed.clear()
            if size != (size := self._console.size):
                shown = []
            with self._lock:
                if not (self._drop_old_notice() or changed or not shown):
                    continue
                lines = panel.draw(self._scene, size.width, size.height, _KEY_HELP)
            segments: list[Segment] = []
            for row, line in enumerate(lines):
                if not shown or line != shown[row]:
                    segments += [Control.move_to(0, row).segment, *line]
            shown = lines
            try:
                self._console.print(Segments(segments), end="", crop=False)
            except OSError:
                self._remote.stop()
                return
            time.sleep(_FRAME_SECONDS)

    def _drop_old_notice(self) -> bool:
        match self._scene.notice:
            case Notice(level="info" | "warning") if time.monotonic() > self._notice_expires:
                self._scene.notice = None
                return True
        return False

    def _keep_reading(self, read_keys: KeyReader) -> None:
        while not self._closed:
            for key in read_keys(_IDLE_SECONDS):
                if key == "q":
                    self._remote.stop()
                elif key == "\t":
                    with self._lock:
                        self._scene.choose_next_part()
                    self._asked_amount = (0.0, 0.0)
                    self._changed.set()
                elif key in _COMMANDS:
                    self._remote.control(_COMMANDS[key]._replace(part=self._scene.part))
                elif key in _AMOUNT_STEPS and (shown := self._scene.shown):
                    asked, until = self._asked_amount
                    amount = asked if time.monotonic() < until else shown.amount
                    amount = round(min(2.0, max(0.0, amount + _AMOUNT_STEPS[key])), 2)
                    self._asked_amount = (amount, time.monotonic() + 0.5)
                    self._remote.control(Command("amount", amount, self._scene.part))
