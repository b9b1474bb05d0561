"""The one reader behind train, detect, evaluate and convert."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import as_text, read_limited
from livestyle.files.formats.midi import Score, parse_midi
from livestyle.files.song.song import AS_WRITTEN, Reading, Song, find_tune, tune_label
from livestyle.music.notes import Melody

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
MUSICXML_SUFFIXES = (".musicxml", ".xml", ".mxl")
BOOK_SUFFIXES = (".abc", ".krn")  # a file may hold many tunes
SCORE_SUFFIXES = MIDI_SUFFIXES + MUSICXML_SUFFIXES + BOOK_SUFFIXES
_FORMATS = "MIDI, ABC, MusicXML or kern"


class Tunebook(NamedTuple):
    """What a file holds. Most hold one tune."""

    tunes: list[Song]
    skipped: list[str]  # for each tune that could not be read, its name and why

    def remarks(self) -> list[str]:
        return [
            f"{tune.label}: {remark}".removeprefix(": ") for tune in self.tunes for remark in tune.remarks
        ]


def find_scores(paths: Iterable[Path], fail: Callable[[Exception], object] | None = None) -> list[Path]:
    """Each file that is named, and the music files at any depth in each folder, once each and in order.

    A folder that has none is an error, which `fail` hears instead if it is given.
    """
    found: dict[Path, None] = {}
    for path in paths:
        files = sorted(_scores_under(path)) if path.is_dir() else [path]
        if not files:
            error = LivestyleError(f"{path}: the folder has no {_FORMATS} files")
            if fail is None:
                raise error
            fail(error)
        found |= dict.fromkeys(files)
    return list(found)


def _scores_under(top: Path) -> Iterable[Path]:
    """With each folder that cannot be listed, so that it is reported like a file that cannot be read."""
    closed: list[OSError] = []
    seen = set()
    for folder, folders, names in os.walk(top, onerror=closed.append, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # by way of a link
            folders.clear()
            continue
        seen.add(real)
        # Hidden files include the ._tune.mid that macOS leaves beside each tune on other disks.
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(folder, n) for n in names if n.lower().endswith(SCORE_SUFFIXES) and n[0] != ".")
        yield from (file for file in files if not file.is_fifo())  # reading a pipe would wait for ever
    yield from (Path(error.filename) for error in closed)


def read_tunes(path: Path, reading: Reading = AS_WRITTEN) -> Tunebook:
    """Read a file of any format. If it has no tune at all, the error names the file and the cause."""
    try:
        data, suffix = read_limited(path), path.suffix.lower()
        if suffix in BOOK_SUFFIXES:
            return _read_book(data, path, reading)
        if suffix not in SCORE_SUFFIXES and b"MThd" not in data:
            raise LivestyleError(
                f"is not {_FORMATS} by its name, which must end like .mid, .abc, .mxl or .krn"
            )
        parse = _musicxml_parser() if suffix in MUSICXML_SUFFIXES else parse_midi
        return Tunebook([find_tune(parse(data, path.stem), reading)], [])
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error


def _musicxml_parser() -> Callable[[bytes, str], Score]:
    if find_spec("music21") is None:
        raise LivestyleError("reading MusicXML takes music21; run: pip install music21")
    from livestyle.files.formats.musicxml import parse_musicxml

    return parse_musicxml


def _read_book(data: bytes, path: Path, reading: Reading) -> Tunebook:
    from livestyle.files.formats import abc, kern

    is_abc = path.suffix.lower() == ".abc"
    split, parse = (abc.split_tunes, abc.parse_tune) if is_abc else (kern.split_pieces, kern.parse_piece)
    texts, book = split(as_text(data)), Tunebook([], [])
    for place, (title, text) in enumerate(texts, 1):
        name, number = title or path.stem, place if len(texts) > 1 else 0
        try:
            book.tunes.append(replace(find_tune(parse(text, name), reading), number=number))
        except LivestyleError as error:
            book.skipped.append(f"{tune_label(number, name)} {error}".strip())
    if not book.tunes:
        raise LivestyleError(book.skipped[0])
    return book


def read_melodies(path: Path, reading: Reading = AS_WRITTEN) -> list[Melody]:
    """The melodies of a file on the grid, cut where the meter changes."""
    return [melody for tune in read_tunes(path, reading).tunes for melody in tune.melodies()]
