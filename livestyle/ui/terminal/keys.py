"""Single key presses from the terminal, without Enter and without echo."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Waits up to so many seconds, and returns the keys pressed: a character each, or an arrow's name.
KeyReader = Callable[[float], list[str]]

_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_KEY = re.compile(r"\x1b[\[O][0-9;]*(.)|\x1b?(.)", re.DOTALL)


def split_keys(typed: str) -> list[str]:
    """Return the keys in what was typed.

    An escape sequence is one key, so that the letter that ends it is never taken for a command.
    """
    return [char.lower() or _ARROWS.get(final, "") for final, char in _KEY.findall(typed)]


def _no_keys(seconds: float) -> list[str]:
    time.sleep(seconds)
    return []


if sys.platform == "win32":
    import msvcrt

    _SCAN_CODES = {"H": "up", "P": "down", "M": "right", "K": "left"}

    @contextmanager
    def key_reader() -> Iterator[KeyReader]:
        def read(seconds: float) -> list[str]:
            # The console cannot be waited on from here; 10 ms is fine enough for tapping a tempo.
            end = time.monotonic() + seconds
            while not msvcrt.kbhit():
                if time.monotonic() >= end:
                    return []
                time.sleep(0.01)
            char = msvcrt.getwch()
            return [_SCAN_CODES.get(msvcrt.getwch(), "") if char in "\x00\xe0" else char.lower()]

        yield read if sys.stdin.isatty() else _no_keys

else:
    import select
    import termios
    import tty

    @contextmanager
    def key_reader() -> Iterator[KeyReader]:
        fd = sys.stdin.fileno()

        def read(seconds: float) -> list[str]:
            if not select.select([fd], [], [], seconds)[0]:
                return []
            with suppress(OSError):
                if typed := os.read(fd, 1024):
                    return split_keys(typed.decode(errors="replace"))
            return _no_keys(seconds)  # the terminal has gone, and will be "readable" for ever

        if not _in_foreground(fd):
            yield _no_keys
            return
        saved = termios.tcgetattr(fd)
        try:
            tty.setcbreak(fd, termios.TCSANOW)
            mode = termios.tcgetattr(fd)
            # Disable Ctrl-Z, which would leave the shell on the readout's screen while the music went on.
            mode[tty.CC][termios.VSUSP] = os.fpathconf(fd, "PC_VDISABLE")
            termios.tcsetattr(fd, termios.TCSANOW, mode)
            yield read
        finally:
            with suppress(termios.error):
                termios.tcsetattr(fd, termios.TCSANOW, saved)

    def _in_foreground(fd: int) -> bool:
        """A background job that touches its terminal's settings is stopped by the shell."""
        try:
            return os.tcgetpgrp(fd) == os.getpgrp()
        except OSError:
            return os.isatty(fd)  # not the controlling terminal, so no job control applies
