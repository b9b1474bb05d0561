"""The one reader behind train, detect, evaluate and convert."""

import io
import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import AnyStr, NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.limits import read_limited
from livestyle.files.midi import Score, parse_midi
from livestyle.files.tune import AS_WRITTEN, Reading, Tune, find_tune, tune_label
from livestyle.music.notes import Melody

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
NOTATION_SUFFIXES = (".abc", ".musicxml", ".xml", ".mxl", ".krn")
SCORE_SUFFIXES = MIDI_SUFFIXES + NOTATION_SUFFIXES


class Tunebook(NamedTuple):
    """What a file holds. Most hold one tune."""

    tunes: list[Tune]
    skipped: list[str]  # for each tune that could not be read, its name and why

    def remarks(self) -> list[str]:
        return [
            f"{tune.label}: {remark}".removeprefix(": ") for tune in self.tunes for remark in tune.remarks
        ]


def find_scores(paths: Iterable[Path]) -> list[Path]:
    """Each file that is named, and the music files at any depth in each folder, once each and in order."""
    found: dict[Path, None] = {}
    for path in paths:
        files = sorted(_scores_under(path)) if path.is_dir() else [path]
        if not files:
            raise LivestyleError(f"{path}: the folder has no MIDI, ABC, MusicXML or kern files")
        found |= dict.fromkeys(files)
    return list(found)


def _scores_under(top: Path) -> Iterable[Path]:
    for folder, folders, names in os.walk(top):
        # Hidden files include the ._tune.mid that macOS leaves beside each tune on other disks.
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (
            Path(folder, n) for n in names if n.lower().endswith(SCORE_SUFFIXES) and not n.startswith(".")
        )


def read_tunes(path: Path, reading: Reading = AS_WRITTEN) -> Tunebook:
    """Read a file of any format. If it has no tune at all, the error names the file and the cause."""
    try:
        data, suffix = read_limited(path), path.suffix.lower()
        if suffix not in NOTATION_SUFFIXES:
            return Tunebook([find_tune(parse_midi(data, path.stem), reading)], [])
        if find_spec("music21") is None:
            raise LivestyleError(f"reading {suffix} files takes music21; run: pip install music21")
        if suffix == ".abc":
            return _read_abc(data, path.stem, reading)
        from livestyle.files import notation

        parse = notation.parse_kern if suffix == ".krn" else notation.parse_musicxml
        return Tunebook([find_tune(_guarded(parse, data, path.stem), reading)], [])
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error


def _read_abc(data: bytes, stem: str, reading: Reading) -> Tunebook:
    from livestyle.files.abc import parse_tune, split_tunes

    texts, book = split_tunes(data), Tunebook([], [])
    for place, (title, text) in enumerate(texts, 1):
        name, number = title or stem, place if len(texts) > 1 else 0
        try:
            book.tunes.append(replace(find_tune(_guarded(parse_tune, text, name), reading), number=number))
        except LivestyleError as error:
            book.skipped.append(f"{tune_label(number, name)} {error}".strip())
    if not book.tunes:
        raise LivestyleError(book.skipped[0])
    return book


def _guarded(parse: Callable[[AnyStr, str], Score], content: AnyStr, name: str) -> Score:
    """On a damaged file music21 raises errors of every class, and on a sound one it chatters."""
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return parse(content, name)
    except LivestyleError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise LivestyleError(f"cannot be read: {cause}") from error


def read_melodies(
    path: Path, reading: Reading = AS_WRITTEN, tell: Callable[[str], object] = lambda remark: None
) -> list[Melody]:
    """The melodies of a file on the grid, cut where the meter changes. `tell` hears what was inferred."""
    book = read_tunes(path, reading)
    for remark in [*book.skipped, *book.remarks()]:
        tell(f"{path}: {remark}")
    return [melody for tune in book.tunes for melody in tune.melodies()]
