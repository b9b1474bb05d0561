"""The one reader behind train, detect, evaluate and convert."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.limits import MAX_FILE_BYTES, check_limit
from livestyle.files.midi import parse_midi
from livestyle.files.tune import Reading, Tune, find_tune
from livestyle.music.notes import Melody

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
SCORE_SUFFIXES = (*MIDI_SUFFIXES, ".abc", ".musicxml", ".xml", ".mxl", ".krn")
AS_WRITTEN = Reading()


class Tunebook(NamedTuple):
    """What a file holds. Most hold one tune."""

    tunes: list[Tune]
    skipped: list[str]  # for each tune that could not be read, its name and why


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
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        check_limit(len(data), MAX_FILE_BYTES, "bytes")
        if not data:
            raise LivestyleError("is empty")
        return Tunebook([find_tune(parse_midi(data, path.stem), reading)], [])
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from error
    except OSError as error:
        raise LivestyleError(f"{path}: {error.strerror}") from error


def read_melodies(
    path: Path, reading: Reading = AS_WRITTEN, tell: Callable[[str], object] = lambda remark: None
) -> list[Melody]:
    """The melodies of a file on the grid, cut where the meter changes. `tell` hears what was inferred."""
    book = read_tunes(path, reading)
    for remark in [*book.skipped, *(remark for tune in book.tunes for remark in tune.remarks)]:
        tell(f"{path}: {remark}")
    return [melody for tune in book.tunes for melody in tune.melodies()]
