"""The tunes that can be played: the built-in ones, and those of the file that was opened last."""

from collections.abc import Sequence
from typing import Any

from livestyle.music.tunes import TUNES
from livestyle.ui.page.errands import read_loops
from livestyle.ui.page.jukebox import tune_loop
from livestyle.ui.page.loop import Loop


class Shelf:
    """The file is held in memory only, and is gone when the daemon stops."""

    def __init__(self) -> None:
        self._built_in = {name: tune_loop(tune) for name, tune in TUNES.items()}
        self._opened: dict[str, Loop] = {}
        self._file: tuple[str, Sequence[bytes]] = "", ()

    @property
    def loops(self) -> dict[str, Loop]:
        return self._built_in | self._opened

    async def open(self, name: str, chunks: Sequence[bytes]) -> str:
        """Read a file, and return the name of its first tune. One that cannot be read changes nothing."""
        loops = await read_loops(name, chunks)
        self._opened = {f"file {number}": loop for number, loop in enumerate(loops, 1)}
        self._file = name, chunks
        return next(iter(self._opened))

    async def choose_melody(self, name: str, instrument: int) -> None:
        if name in self._opened:
            opened, number = self._opened, list(self._opened).index(name)
            opened[name] = (await read_loops(*self._file, (number, instrument)))[number]

    def listing(self) -> list[dict[str, Any]]:
        """Return what a page shows of each tune."""
        return [
            {
                "name": name,
                "title": loop.title,
                "file": self._file[0] if name in self._opened else None,
                "bars": len(loop.bars),
                "instruments": loop.instruments,
                "melody": loop.melody,
            }
            for name, loop in self.loops.items()
        ]
