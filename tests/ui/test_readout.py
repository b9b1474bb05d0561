import os
import select
import sys

import pyte
import pytest
from rich.console import Console
from support.front import FakeRemote, beat, status
from support.jack import wait_until

from livestyle.engine.events import Notice, PartStatus
from livestyle.engine.setup import Command
from livestyle.ui.terminal.keys import split_keys
from livestyle.ui.terminal.lines import can_draw
from livestyle.ui.terminal.readout import Readout

termios = pytest.importorskip("termios", reason="pseudo-terminals need POSIX")


class Terminal:
    """A real pseudo-terminal, with an emulator for its screen."""

    def __init__(self, far_end, file):
        self.far_end, self.file = far_end, file
        self.console = Console(file=file, width=80, height=24, _environ={"TERM": "xterm-256color"})
        self.screen = pyte.Screen(80, 24)
        self.written = b""
        self._stream = pyte.ByteStream(self.screen)

    def text(self):
        while select.select([self.far_end], [], [], 0.02)[0]:
            chunk = os.read(self.far_end, 65536)
            self.written += chunk
            self._stream.feed(chunk)
        return "\n".join(self.screen.display)


@pytest.fixture
def terminal(monkeypatch):
    far_end, near_end = os.openpty()
    with os.fdopen(near_end, "w", encoding="utf-8") as file:
        monkeypatch.setattr(sys, "stdin", file)
        yield Terminal(far_end, file)
    os.close(far_end)


def test_keys_become_controls(terminal):
    remote = FakeRemote()
    with Readout(remote, terminal.console):
        remote.emit(status(amount=1.8))
        wait_until(lambda: "1.80" in terminal.text())
        os.write(terminal.far_end, b"\x1b[C\x1b[D3\x1b[A\x1b[A\x1b[AtBp?q")
        wait_until(lambda: terminal.text() and remote.stopped)
    amounts = [("amount", 1.9), ("amount", 2), ("amount", 2)]
    expected = [("next",), ("previous",), ("style", 3), *amounts, ("tap",), ("bypass",), ("panic",)]
    assert remote.commands == [Command(*command) for command in expected]


def test_tab_chooses_the_part_that_the_keys_work(terminal):
    remote = FakeRemote()
    parts = [
        PartStatus("flute", (1,), "jig", None, 1, False, 0),
        PartStatus("", (2,), "jazz", None, 0.5, False, 7),
    ]
    with Readout(remote, terminal.console):
        remote.emit(status(parts=tuple(parts), delay="2beats"))
        wait_until(lambda: "flute: jig 1.0" in (text := terminal.text()) and "2: jazz 0.5" in text)
        os.write(terminal.far_end, b"d\t\tv+")
        wait_until(lambda: "2beats" in (text := terminal.text()) and "0.50" in text)
        os.write(terminal.far_end, b"\tvq")
        wait_until(lambda: terminal.text() and remote.stopped)
    expected = [("delay",), ("variation", None, 1), ("amount", 0.6, 1), ("variation",)]
    assert remote.commands == [Command(*command) for command in expected]


def test_the_letter_that_ends_an_escape_sequence_is_not_a_key():
    assert split_keys("\x1bOQ\x1b[H\x1b[1;5Cb") == ["", "", "right", "b"]


def test_only_the_lines_that_change_are_written(terminal):
    remote = FakeRemote()
    with Readout(remote, terminal.console):
        remote.emit(status(), beat(0))
        wait_until(lambda: "bar 1 played" in (text := terminal.text()) and "quit" in text)
        terminal.written = b""
        remote.emit(status(bypass=True))
        wait_until(lambda: "BYPASS" in terminal.text())
        assert b"quit" not in terminal.written


def test_the_terminal_is_restored_after_a_fault_and_the_last_message_stays(terminal):
    before = termios.tcgetattr(terminal.file)
    remote = FakeRemote()
    with pytest.raises(ZeroDivisionError), Readout(remote, terminal.console):
        remote.emit(status(), Notice("rig.yaml, line 3: wrong", "error"))
        wait_until(lambda: "line 3" in (text := terminal.text()) and "quit" in text)
        local_modes = termios.tcgetattr(terminal.file)[3]
        assert local_modes & termios.ISIG and not local_modes & termios.ECHO
        raise ZeroDivisionError
    terminal.text()
    assert termios.tcgetattr(terminal.file) == before
    assert not terminal.screen.cursor.hidden
    assert b"error: rig.yaml, line 3: wrong" in terminal.written.partition(b"\x1b[?1049l")[2]


@pytest.mark.parametrize(
    ("term", "encoding", "expected"),
    [("xterm", "utf-8", True), ("dumb", "utf-8", False), ("xterm", "latin-1", False)],
)
def test_a_terminal_that_cannot_show_the_readout_gets_plain_lines(
    terminal, monkeypatch, term, encoding, expected
):
    terminal.file.reconfigure(encoding=encoding)
    with monkeypatch.context() as patch:
        patch.setenv("TERM", term)
        patch.setattr(sys, "stdout", terminal.file)
        assert can_draw() == expected
