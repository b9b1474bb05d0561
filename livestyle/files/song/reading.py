"""The one reader behind train, detect, evaluate and convert."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import (
    MAX_LINES,
    MAX_TEXT_BYTES,
    Allowance,
    LimitError,
    as_text,
    check_limit,
    read_limited,
)
from livestyle.files.formats.midi import Score, parse_midi
from livestyle.files.song.beats import beat_file_for
from livestyle.files.song.song import AS_WRITTEN, Reading, Song, find_tune, tune_label
from livestyle.music.notes import Melody

if TYPE_CHECKING:
    from livestyle.files.formats.staves import Piece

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
    """Return each named file, and the music files at any depth in each folder, once each and in order.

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
    """Yield the music files under a folder, and any folder that cannot be listed, so that it gets reported
    too.
    """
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


def read_tunes(
    path: Path, reading: Reading = AS_WRITTEN, *, repeats: bool = True, data: bytes = b""
) -> Tunebook:
    """Read a file of any format. If it has no tune at all, the error names the file and the cause.

    `repeats` plays out the repeats and jumps of written music. Training leaves them, so that repeated music
    counts once. With `data`, those are the file's bytes and `path` is only its name.
    """
    try:
        reading = replace(reading, beats=beat_file_for(path, reading.beats))
        data, suffix = data or read_limited(path), path.suffix.lower()
        if suffix in BOOK_SUFFIXES + MUSICXML_SUFFIXES:
            return _read_notation(data, path, reading, repeats)
        if suffix not in SCORE_SUFFIXES and b"MThd" not in data:
            raise LivestyleError(
                f"is not {_FORMATS} by its name, which must end like .mid, .abc, .mxl or .krn"
            )
        return Tunebook([_song(parse_midi(data, path.stem), reading)], [])
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error


def _song(score: Score, reading: Reading, number: int = 0) -> Song:
    song = find_tune(score, reading)
    return replace(song, remarks=score.remarks + song.remarks, number=number)


def _read_notation(data: bytes, path: Path, reading: Reading, repeats: bool) -> Tunebook:
    from livestyle.files.formats.playing import piece_score
    from livestyle.files.formats.route import Route

    allowance, pieces = Allowance(), _pieces(data, path)
    skipped: dict[int, str] = {}

    @contextmanager
    def skipping(number: int, name: str) -> Iterator[None]:
        """Report a bad tune and go on to the others, unless the whole file is past a limit."""
        try:
            yield
        except LimitError:
            raise
        except LivestyleError as error:
            skipped[number] = f"{tune_label(number, name)} {error}".strip()

    # Every tune is measured before any is built, so that a file past a limit is refused early.
    routes, songs = {}, []
    for number, (title, parse) in enumerate(pieces, 1 if len(pieces) > 1 else 0):
        with skipping(number, name := title[:200] or path.stem):
            routes[number] = Route(parse(name, allowance), allowance, repeats=repeats)
    for number, route in routes.items():
        with skipping(number, route.piece.name):
            songs.append(_song(piece_score(route), reading, number))
    if not songs:
        raise LivestyleError(skipped[min(skipped)])
    return Tunebook(songs, [skipped[number] for number in sorted(skipped)])


def _pieces(data: bytes, path: Path) -> list[tuple[str, Callable[[str, Allowance], "Piece"]]]:
    """Return each piece's title, and a function that reads it.

    A reader is imported only when it is needed.
    """
    if path.suffix.lower() in MUSICXML_SUFFIXES:
        from livestyle.files.formats.musicxml.score import parse_musicxml

        return [("", partial(parse_musicxml, data))]
    check_limit(len(data), MAX_TEXT_BYTES, "bytes")
    text = as_text(data)
    check_limit(text.count("\n"), MAX_LINES, "lines")
    if path.suffix.lower() == ".abc":
        from livestyle.files.formats.abc.book import parse_tune, split_tunes

        return [(title, partial(parse_tune, tune)) for title, tune in split_tunes(text)]
    from livestyle.files.formats.kern import parse_piece, split_pieces

    return [(title, partial(parse_piece, piece)) for title, piece in split_pieces(text)]


def read_melodies(path: Path, reading: Reading = AS_WRITTEN) -> list[Melody]:
    """Return the melodies of a file on the grid, cut where the meter changes. Repeated music comes once."""
    return [melody for tune in read_tunes(path, reading, repeats=False).tunes for melody in tune.melodies()]
