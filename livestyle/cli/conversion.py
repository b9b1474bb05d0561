"""What `convert` does with one input file, in whichever process it runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.files.atomic import check_writable, write_whole
from livestyle.files.convert import convert_song
from livestyle.files.formats.midi import Score, midi_bytes
from livestyle.files.outputs import MIDI_OUTPUTS, Destination, tune_name
from livestyle.files.song.instruments import Instrument, find_instruments
from livestyle.files.song.melody_choice import choose_instrument
from livestyle.files.song.reading import read_tunes
from livestyle.files.song.song import Reading, Song
from livestyle.files.song.sustain import sustained
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import SECOND_NS

_MOST_WAITING_BYTES = 64 * 2**20


class Converted(NamedTuple):
    # The main process writes them, so that Ctrl-C leaves none half done. None marks one that is written.
    files: dict[Path, bytes | None]
    remarks: list[str]
    problems: list[str]


@dataclass(frozen=True)
class Conversion:
    presets: list[Preset]  # for the melody. With none, only the other parts are restyled
    others: list[tuple[str, Preset]]  # further parts: which instrument, and its style
    takes: dict[str, int | None]  # the seed of each, by the end of its name
    general: General
    source: Preset | None
    setup: Setup
    reading: Reading
    destination: Destination
    repeats: bool = True

    def __call__(self, path: Path) -> Converted:
        book = read_tunes(path, self.reading, repeats=self.repeats)
        converted = Converted({}, book.remarks(), list(book.skipped))
        tell = converted.remarks.append
        count = len(book.tunes) + len(book.skipped)
        for tune in book.tunes:
            name = tune_name(tune.number, count, tune.score.name) if count > 1 else None
            for (style, preset), (take, seed) in product(
                enumerate(self.presets or [None]), self.takes.items()
            ):
                targets = self.destination.targets(path, style, name, take)
                try:
                    for target in targets:
                        check_writable(target, replace=self.destination.may_replace(target))
                    score = convert_song(
                        tune,
                        preset,
                        self.general,
                        replace(self.setup, seed=seed),
                        others=self._others(tune),
                        source=self.source,
                        tell=tell,
                    )
                    for target in targets:
                        converted.files[target] = rendered(
                            tune, score, (preset or self.others[0][1]).name, target.suffix.lower()
                        )
                        if target.suffix.lower() not in MIDI_OUTPUTS:
                            self._make_room(converted.files)
                except LivestyleError as error:
                    converted.problems.append(f"{tune.label} {error}".strip())
                except OSError as error:
                    converted.problems.append(f"{error.filename} {error.strerror}")
        return converted

    def _make_room(self, files: dict[Path, bytes | None]) -> None:
        """Write what is waiting if it is much, since the audio of a tunebook may not fit in memory."""
        if sum(map(len, filter(None, files.values()))) > _MOST_WAITING_BYTES:
            for target, content in list(files.items()):
                if content is not None:
                    del files[target]
                    write_whole(target, content, replace=self.destination.may_replace(target))
                    files[target] = None

    def _others(self, tune: Song) -> list[tuple[Instrument, Preset]]:
        try:
            found = [
                (choose_instrument(tune.score, tune.instruments, track), preset)
                for track, preset in self.others
            ]
        except LivestyleError as error:
            raise LivestyleError(str(error).replace("--melody", "--part")) from error
        if len({instrument for instrument, _ in found}) < len(found):
            raise LivestyleError("has one track that two --part options name; give each track one style")
        return found


def rendered(tune: Song, restyled: Score, style: str, suffix: str) -> bytes:
    """The bytes of a restyled song as MIDI, audio or a piano roll, whichever `suffix` names."""
    if suffix in MIDI_OUTPUTS:
        return midi_bytes(restyled)
    from livestyle.ui.reports.audio import Sounded, render_wav
    from livestyle.ui.reports.roll import Lane, render_png, render_svg

    def sounded(score: Score, parts: list[Instrument]) -> list[Sounded]:
        def seconds(pulse: int) -> float:
            return tune.clock.time_ns(pulse / score.quarter_pulses) / SECOND_NS

        rows = (row for part in parts for row in part.rows())
        return [
            Sounded(pitch, velocity, seconds(onset), seconds(end)) for pitch, velocity, onset, end in rows
        ]

    def lane(name: str, score: Score) -> Lane:
        parts = find_instruments(score)
        if suffix == ".wav":
            parts = [sustained(part, score) for part in parts]
        channels = set(tune.part.channels)
        melody = [p for p in parts if p.track == tune.part.track and set(p.channels) <= channels]
        backing = [p for p in parts if p not in melody and not p.percussion]
        drums = [p for p in parts if p not in melody and p.percussion]
        return Lane(name, sounded(score, melody), sounded(score, backing), sounded(score, drums))

    after = lane(style, restyled)
    end_seconds = max((note.end_seconds for notes in after[1:] for note in notes), default=0.0)
    if suffix == ".wav":
        # A restyled rhythm cannot be judged without its beat, which a tick gives if nothing else does.
        is_alone = not (after.backing or after.drums)
        beats = _grid_seconds(tune, end_seconds, beats=True) if tune.metrical and is_alone else ()
        quiet = [note._replace(velocity=(note.velocity * 2 + 2) // 3) for note in after.backing]
        return render_wav([*after.notes, *quiet], drums=after.drums, pulse_seconds=beats)
    lanes = [lane("original", tune.score), after]
    lines = list(_grid_seconds(tune, max(end_seconds, lanes[0].notes[-1].end_seconds), beats=False))
    return (render_png if suffix == ".png" else render_svg)(lanes, lines, title=tune.score.name)


def _grid_seconds(tune: Song, end_seconds: float, *, beats: bool) -> Iterator[float]:
    """The times of the beats until `end_seconds`, or of the bar lines up to the one after it."""
    meters = tune.lines.meters
    for (quarters, meter), following in zip(meters, [*(q for q, _ in meters[1:]), math.inf], strict=True):
        while quarters < following - 1e-6:
            seconds = tune.lines.tempo.time_ns(quarters) / SECOND_NS
            is_last = seconds >= end_seconds - 1e-6
            if not beats or (seconds >= 0 and not is_last):
                yield seconds
            if is_last:
                return
            quarters += meter.beat_quarters if beats else meter.bar_quarters
