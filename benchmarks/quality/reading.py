"""How well the readers of files agree with other readers.

python -m benchmarks.quality.reading FOLDER

FOLDER holds any music files. They are compared with mido, with music21 and, if it is installed, abc2midi.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import mido
import music21
import numpy as np

from livestyle.errors import LivestyleError
from livestyle.files.formats.abc.book import split_tunes
from livestyle.files.formats.limits import as_text
from livestyle.files.formats.midi import CHORD_TRACK
from livestyle.files.song.instruments import Instrument, find_instruments
from livestyle.files.song.reading import MIDI_SUFFIXES, find_scores, read_tunes
from livestyle.files.song.song import Song


def written_instruments(tune: Song) -> list[Instrument]:
    return [each for each in find_instruments(tune.score) if each.name != CHORD_TRACK]


def places(tune: Song) -> Counter[tuple[int, int]]:
    """Each note's pitch and its place in its bar, in 48ths of a quarter."""
    starts, meters = zip(*tune.lines.meters, strict=True)
    found: Counter[tuple[int, int]] = Counter()
    for part in written_instruments(tune):
        for pitch, quarters in zip(part.pitches.tolist(), tune.quarters(part.onsets).tolist(), strict=True):
            at = int(np.searchsorted(starts, quarters, side="right")) - 1
            found[pitch, round((quarters - starts[at]) % meters[at].bar_quarters * 48)] += 1
    return found


def music21_places(path: Path) -> Counter[tuple[int, int]]:
    found: Counter[tuple[int, int]] = Counter()
    for sound in music21.converter.parse(path, forceSource=True).toSoundingPitch().recurse().notes:
        if not (sound.duration.isGrace or isinstance(sound, music21.harmony.Harmony)):
            measure = sound.getContextByClass("Measure")
            place = sound.getOffsetInHierarchy(measure) + measure.paddingLeft if measure else 0
            for head in getattr(sound, "notes", [sound]):
                if head.isNote and (head.tie is None or head.tie.type == "start"):
                    found[head.pitch.midi, round(place * 48)] += 1
    return found


def mido_notes(path: Path) -> list[tuple[int, float]]:
    file, notes = mido.MidiFile(path, clip=True), []
    for track in file.tracks:
        pulses = np.cumsum([message.time for message in track]) / file.ticks_per_beat
        notes += [
            (m.note, at) for m, at in zip(track, pulses, strict=True) if m.type == "note_on" and m.velocity
        ]
    return sorted(notes)


def abc2midi_notes(text: str) -> list[tuple[int, float]]:
    """With repeats, chord symbols, ornaments and swing taken out, which abc2midi would play."""
    lines = []
    for line in text.split("\n"):
        if not re.match(r"[A-Za-z]:[^|]|%", line):
            line = re.sub(r'"[^"]*"|\[P:.\]|![^! ]*!|\{[^}]*\}|[~.THR]', "", line)
            line = re.sub(r"::|:*\|[|:\]]*(\s*\[?\d[\d,-]*)?|\[\d", "|", line)
        lines += [] if re.match("[RP]:", line) else [line, "%%MIDI ratio 3 1"][: 1 + line.startswith("K:")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.abc").write_text("\n".join(lines) + "\n", encoding="utf-8")
        subprocess.run(["abc2midi", "a.abc", "-o", "a.mid"], cwd=folder, capture_output=True, check=True)
        return sorted(mido_notes(Path(folder, "a.mid")), key=lambda note: note[1])


def agreement_cases(path: Path) -> Iterator[tuple[str, bool]]:
    tunes, suffix = read_tunes(path, repeats=False).tunes, path.suffix.lower()
    if suffix in MIDI_SUFFIXES:
        parts, pulses = find_instruments(tunes[0].score), tunes[0].score.quarter_pulses
        ours = sorted((pitch, onset / pulses) for part in parts for pitch, _, onset, _ in part.rows())
        try:
            yield "MIDI files: every note and time as in mido", ours == mido_notes(path)
        except (OSError, EOFError):
            print(f"mido cannot read {path.name}")
    elif suffix != ".abc":
        yield (
            "MusicXML and kern: every pitch and place in the bar as in music21",
            places(tunes[0]) == music21_places(path),
        )
    elif shutil.which("abc2midi"):
        for tune, (_, text) in zip(tunes, split_tunes(as_text(path.read_bytes())), strict=True):
            (part,), theirs = written_instruments(tune), abc2midi_notes(text)
            same = sorted(part.pitches.tolist()) == sorted(pitch for pitch, _ in theirs)
            yield "ABC tunes: every pitch as in abc2midi", same
            if same:  # abc2midi starts at once, and does not fill short bars
                ours = np.diff(part.onsets) / tune.score.quarter_pulses
                for agrees in abs(ours - np.diff([at for _, at in theirs])) < 0.06:
                    yield "ABC notes: time to the next as in abc2midi", bool(agrees)


def main() -> None:
    warnings.simplefilter("ignore")
    cases: list[tuple[str, bool]] = []
    for path in find_scores(map(Path, sys.argv[1:])):
        try:
            found = list(agreement_cases(path))
        except LivestyleError as error:
            print(error)
            continue
        cases += found
        for what in {what for what, agrees in found if not agrees}:
            print(f"{path.name} differs ({what})")
    counts, hits = Counter(what for what, _ in cases), Counter(what for what, hit in cases if hit)
    for what in sorted(counts):
        print(f"{what:70} {hits[what]:5} of {counts[what]}")


if __name__ == "__main__":
    main()
