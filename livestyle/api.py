"""The Python API. Import these names from `livestyle` itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

import mido
import numpy as np

from livestyle.detect import detector
from livestyle.detect.belief import Belief
from livestyle.engine.engine import Engine
from livestyle.engine.events import Message, Notice
from livestyle.engine.offline import play
from livestyle.engine.setup import Accompaniment, Setup, check
from livestyle.engine.time.delay import Delay
from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.files.config import presets
from livestyle.files.convert import convert_song
from livestyle.files.formats.midi import melody_score, midi_bytes
from livestyle.files.song import reading
from livestyle.files.song.song import find_tune
from livestyle.models.choices import Choices, Method
from livestyle.models.preset import Preset
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.music.timeline import SECOND_NS
from livestyle.training import style as training

__all__ = ["Belief", "Melody", "Preset"]  # passed on; the functions are this module's own

Style = Preset | str | PathLike[str]  # loaded, or a name, or the path of a YAML file

_general = cache(presets.load_general)


def load_style(style: Style) -> Preset:
    """Load a style once, to use it many times."""
    if isinstance(style, Preset):
        return style
    return presets.load_preset(style if isinstance(style, str) else Path(style))


def make_melody(notes: Iterable[tuple[int | None, float]], meter: str = "4/4", name: str = "") -> Melody:
    """Return a melody made of (MIDI pitch, length in quarter notes) pairs.

    The first one starts on a downbeat, and a pitch of None is a rest.
    """
    time, rows, quarters = Meter.parse(meter), [], 0.0
    for number, (pitch, length_quarters) in enumerate(notes, 1):
        if pitch is not None and pitch not in range(128):
            raise LivestyleError(
                f"note {number} has pitch {pitch}, and MIDI's are whole numbers from 0 to 127"
            )
        if not 0 < length_quarters <= 1e6:
            raise LivestyleError(
                f"note {number} has length {length_quarters}, and must have over 0 and at most a million"
            )
        onset_ticks = round(quarters * time.quarter_ticks)
        quarters += length_quarters
        length_ticks = round(quarters * time.quarter_ticks) - onset_ticks
        if pitch is not None and length_ticks:
            rows.append((pitch, onset_ticks, length_ticks))
    if not rows:
        raise LivestyleError("a melody needs at least one note")
    pitches, onsets, lengths = np.array(rows, np.int64).T.copy()
    return Melody(pitches, onsets, lengths, time, name)


def read_melodies(path: str | PathLike[str]) -> list[Melody]:
    """Return the melodies in a MIDI, ABC, MusicXML or kern file, or in a folder of them."""
    return [melody for file in reading.find_scores([Path(path)]) for melody in reading.read_melodies(file)]


def write_melody(melody: Melody, path: str | PathLike[str], bpm: float = 120) -> None:
    """Write a MIDI file."""
    write_whole(Path(path), midi_bytes(melody_score(_checked(melody), check("bpm", bpm))))


def restyle_melody(
    melody: Melody,
    style: Style,
    *,
    amount: float = 1.0,
    method: Method | None = None,
    key: str | None = None,
    seed: int | None = None,
    bpm: float = 120,
    delay: str = "1bar",
) -> Melody:
    """Return the melody in another style, as `livestyle convert` gives it, rounded to the grid."""
    setup = replace(_setup(amount, method, key, seed, bpm), delay=Delay.parse(str(delay)))
    score = convert_song(find_tune(melody_score(_checked(melody), bpm)), load_style(style), _general(), setup)
    tune = find_tune(score)
    bar_pulses = melody.meter.bar_quarters * score.quarter_pulses
    ticks = np.array([tune.line.onsets, tune.line.ends]) * melody.meter.bar_ticks / bar_pulses
    onsets, ends = np.floor(ticks + 0.5).astype(np.int64)
    main = np.diff(onsets, append=onsets[-1] + 1) > 0
    lengths = np.maximum(ends - onsets, 1)
    return replace(
        melody, pitches=tune.line.pitches[main], onset_ticks=onsets[main], length_ticks=lengths[main]
    )


def restyle_messages(
    messages: Iterable[mido.Message],
    style: Style,
    *,
    bpm: float = 120,
    meter: str = "4/4",
    amount: float = 1.0,
    method: Method | None = None,
    key: str | None = None,
    seed: int | None = None,
    delay: str = "1bar",
    accompaniment: Accompaniment = "follow",
) -> Iterator[mido.Message]:
    """Restyle a stream as the daemon does: the first note is a downbeat, and the answer is `delay` late.

    A message's `time` is the seconds since the one before, as when iterating over a `mido.MidiFile`.
    Meta messages are dropped. No message is taken for a control.
    """
    setup = replace(
        _setup(amount, method, key, seed, bpm),
        meter=Meter.parse(meter),
        clock="internal",
        bindings=(),
        delay=Delay.parse(str(delay)),
        accompaniment=accompaniment,
    )
    return _as_mido(play(Engine(setup, [load_style(style)], _general(), report=False), _stamped(messages)))


def detect_style(melody: Melody, among: Iterable[Style] | None = None) -> Belief:
    """Return which style a melody is in: one of `among`, or of all the installed trained styles."""
    candidates = presets.load_candidates() if among is None else _distinct(among)
    if not candidates:
        raise LivestyleError("there is no style to choose among")
    return detector.detect_style(_checked(melody), candidates, _general())


def train_style(melodies: Sequence[Melody], name: str, *, base: Style | None = None, seed: int = 0) -> Preset:
    """Learn a style. It can be used at once; `save_style` keeps it."""
    base_model = None if base is None else load_style(base).model
    trained = training.train_style(
        list(map(_checked, melodies)), _general(), base=base_model, seed=int(check("seed", seed))
    )
    return Preset(name, Choices(), trained.model)


def save_style(style: Preset, folder: str | PathLike[str] | None = None, *, replace: bool = False) -> Path:
    """Save a trained style's model, by default where every command finds it. Returns its YAML file."""
    if not style.model.arrays:
        raise LivestyleError(f"{style.name} is a blend, which has no model of its own; copy its YAML file")
    return presets.save_preset(
        style.name, style.model.arrays, None if folder is None else Path(folder), replace=replace
    )


def _setup(amount: float, method: Method | None, key: str | None, seed: int | None, bpm: float) -> Setup:
    seed = None if seed is None else int(check("seed", seed))  # a NumPy integer would overflow later
    return Setup(
        amount=amount, method=method, key=None if key is None else Key.parse(key), seed=seed, bpm=bpm
    )


def _checked(melody: Melody) -> Melody:
    """Return the melody if its pitches are MIDI's. A caller who transposes it can go past them."""
    if len(outside := melody.pitches[(melody.pitches < 0) | (melody.pitches > 127)]):
        raise LivestyleError(f"the melody has pitch {outside[0]}, and MIDI's are from 0 to 127")
    return melody


def _distinct(styles: Iterable[Style]) -> list[Preset]:
    """Return the styles loaded, each once. Two with one name are refused, since scores are keyed by name."""
    loaded = [load_style(style) for style in dict.fromkeys([styles] if isinstance(styles, str) else styles)]
    names = [preset.name for preset in loaded]
    if twice := [name for name in names if names.count(name) > 1]:
        raise LivestyleError(f"two of the styles are called {twice[0]}; rename one to tell them apart")
    return loaded


def _within(name: str, value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise LivestyleError(f"{name} is {value}, and must be from {low:g} to {high:g}")
    return value


def _stamped(messages: Iterable[mido.Message]) -> Iterator[Message]:
    seconds = 0.0
    for message in messages:
        seconds += _within("a message's time", message.time, 0, 1e6)
        if not message.is_meta:
            yield Message(round(seconds * SECOND_NS), bytes(message.bytes()))


def _as_mido(outcomes: Iterable[object]) -> Iterator[mido.Message]:
    last_ns = 0
    for outcome in outcomes:
        if isinstance(outcome, Notice) and outcome.level == "error":
            raise LivestyleError(outcome.text)
        if isinstance(outcome, Message):
            yield mido.Message.from_bytes(outcome.data, time=(outcome.time_ns - last_ns) / SECOND_NS)
            last_ns = outcome.time_ns
