"""A scripted DAW around minihost, which is built on JUCE, and the notes that `convert` gives for comparison.

The tests, the benchmark and the soak all use these.
"""

import io
import os
import tempfile
import time
from bisect import bisect_left
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import psutil

from livestyle.cli import group
from livestyle.music.timeline import SECOND_NS, TempoMap
from livestyle.plugin.parameters import PARAMETERS

from .jack import wait_until
from .midi_files import melody_rows, meta, midi_file, notes, signature

PULSES = 960
BUILT_PLUGINS = os.environ.get("LIVESTYLE_BUILT_PLUGINS")  # a folder of libraries, from scripts/windows.py


class Clip(NamedTuple):
    """Rows of pitch, onset and length. Times are in quarters, and tempos in quarters a minute."""

    rows: list
    tempos: tuple = ((0, 120),)
    meters: tuple = ((0, 4, 4),)

    @classmethod
    def of(cls, tune, bars=4, bpm=120, start=0):
        meter = tune.melody.meter
        rows = [row for row in melody_rows(tune.melody) if row[1] < bars * meter.bar_quarters]
        rows = [(pitch, start + onset, length) for pitch, onset, length in rows]
        return cls(rows, ((0, bpm),), ((0, meter.numerator, meter.denominator),))

    @property
    def map(self):
        return TempoMap.from_tempos([(quarters, 60 * SECOND_NS / bpm) for quarters, bpm in self.tempos])

    def seconds(self, quarters):
        return self.map.time_ns(quarters) / SECOND_NS

    @property
    def length(self):
        return self.seconds(max(onset + length for _, onset, length in self.rows))

    def midi(self):
        tempos = [event for at, bpm in self.tempos for event in meta("set_tempo", at, tempo=round(6e7 / bpm))]
        meters = [event for at, *meter in self.meters for event in signature(*meter, at)]
        return midi_file(tempos + meters + notes(self.rows), pulses=PULSES, kind=0)

    def timed(self, data):
        """Returns the channel messages of a MIDI file as (seconds, bytes), at this clip's exact tempos."""
        file, found, time_ns = mido.MidiFile(file=io.BytesIO(data)), [], self.map.time_ns
        pulse = 0
        for message in mido.merge_tracks(file.tracks):
            pulse += message.time
            if not message.is_meta:
                found.append((time_ns(pulse / file.ticks_per_beat) / SECOND_NS, bytes(message.bytes())))
        return found

    def messages(self):
        return self.timed(self.midi())

    def converted(self, *options, style="jig"):
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in.mid"), Path(folder, "out.mid")
            source.write_bytes(self.midi())
            words = ["convert", source, "--to", style, "--pickup", 0, "-o", target, *options]
            with redirect_stdout(None):
                group.main([str(word) for word in words], standalone_mode=False)
            return self.timed(target.read_bytes())

    def position(self, seconds):
        """Returns the arguments for minihost's `set_transport`, but for the frame."""
        quarters = self.map.quarters(round(seconds * SECOND_NS))
        bpm = [self.tempos[0][1], *(bpm for at, bpm in self.tempos if at <= quarters + 1e-9)][-1]
        meter = [self.meters[0][1:], *(meter for at, *meter in self.meters if at <= quarters + 1e-9)][-1]
        return {"bpm": bpm, "time_sig_num": meter[0], "time_sig_denom": meter[1], "position_beats": quarters}


class Note(NamedTuple):
    start: float
    channel: int
    pitch: int
    velocity: int
    end: float | None


def paired(messages):
    """Returns the notes of (seconds, bytes). One that is never released has no end."""
    found, down = [], {}
    for seconds, data in messages:
        if data[0] & 0xE0 == 0x80:
            key = data[0] & 15, data[1]
            if data[0] >= 0x90 and data[2]:
                down.setdefault(key, []).append(len(found))
                found.append(Note(seconds, *key, data[2], None))
            elif down.get(key):
                index = down[key].pop(0)
                found[index] = found[index]._replace(end=seconds)
    return sorted(found, key=lambda note: (round(note.start, 3), note.channel, note.pitch))


def between(messages, start, end=float("inf"), shift=0.0):
    """Returns the notes that start in a stretch of seconds, moved by `shift`."""
    return [
        note._replace(start=note.start + shift, end=note.end and note.end + shift)
        for note in paired(messages)
        if start - 1e-3 <= note.start < end - 1e-3
    ]


def assert_same(heard, wanted, rate=48_000, slack=0.0):
    """The notes are equal, and each starts within one frame of its place.

    A file holds a note's end only to the nearest pulse, so ends may differ by a millisecond.
    """
    assert wanted
    assert [note[1:4] for note in heard] == [note[1:4] for note in wanted]
    for one, other in zip(heard, wanted, strict=True):
        assert abs(one.start - other.start) <= 1.001 / rate + slack, (one, other)
        assert abs(one.end - other.end) < 1e-3 + slack, (one, other)


def helpers(host=None):
    found = []
    for child in psutil.Process(host).children():
        with suppress(psutil.Error):
            if "livestyle.plugin.helper" in child.cmdline():
                found.append(child)
    return found


class Daw:
    """One plugin on one track. `heard` has its output as (seconds, bytes), with the latency taken out."""

    def __init__(self, bundle, rate=48_000, block=512, offline=True, state=None, **settings):
        import minihost

        self.plugin = minihost.Plugin(str(bundle), sample_rate=rate, max_block_size=block, in_channels=0)
        self.plugin.non_realtime = self.offline = offline
        self.rate, self.block, self.frame, self.heard = rate, block, 0, []
        self._audio = np.zeros((2, block), np.float32)
        self._numbers = {}
        for number in range(min(self.plugin.num_params, len(PARAMETERS) + 2)):
            self._numbers[self.plugin.get_param_info(number)["name"]] = number
        if state:
            self.plugin.set_state(state)
        for name, value in settings.items():
            self.set(name.replace("_", " "), value)
        if Path(bundle).suffix == ".lv2":  # which tells its latency only when it is run
            self.stop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.plugin.close()

    @property
    def latency(self):
        """In seconds."""
        self.plugin.poll_callbacks()
        return self.plugin.latency_samples / self.rate

    def set(self, name, value):
        """Set a parameter to a number or a label."""
        number = self._numbers[name]
        about = next(parameter for parameter in PARAMETERS if parameter.name == name)
        if isinstance(value, str):
            self.plugin.set_param(number, self.plugin.param_from_text(number, value))
        else:
            self.plugin.set_param(number, (value - about.low) / (about.high - about.low))

    def settle(self, latency):
        """Wait until the host has learnt of a new latency, which it does on a thread of its own."""
        wait_until(lambda: not self.stop() and self.latency == latency, "the latency")

    def get(self, name):
        number = self._numbers[name]
        self.plugin.poll_callbacks()
        return self.plugin.param_to_text(number, self.plugin.get_param(number))

    def process(self, frames, messages=()):
        """One block. `messages` are (frame in the block, bytes)."""
        events = [(offset, *data.ljust(3, b"\0")) for offset, data in messages]
        audio = self._audio if frames == self.block else np.zeros((2, frames), np.float32)
        out = self.plugin.process_midi(audio, audio, events, 2048)
        for offset, *data in out:
            seconds = (self.frame + offset - self.plugin.latency_samples) / self.rate
            self.heard.append((seconds, bytes(data[: 2 if data[0] & 0xE0 == 0xC0 else 3])))
        self.frame += frames

    def stop(self):
        """Stop the transport, and start `heard` and its clock afresh. Returns what Stop let out."""
        self.heard = []
        self.plugin.set_transport(120, is_playing=False)
        self.process(self.block)
        released, self.heard, self.frame = self.heard, [], 0
        return released

    def blocks(self, clip, seconds, *, start=0.0, messages=None, rolling=True, ahead=0.0, loop=None):
        """Plays the clip for so many seconds from `start`, and yields the time in it after each block.

        The position that the plugin is told is `ahead` seconds before that of the notes, as Ardour has it.
        """
        rate, first = self.rate, round(start * self.rate)
        timed = [(round(at * rate), data) for at, data in (clip.messages() if messages is None else messages)]
        frames, last = [frame for frame, _ in timed], first + round(seconds * rate)
        looping = {"is_looping": True, "loop_start": loop[0], "loop_end": loop[1]} if loop else {}
        steady = len(clip.tempos) == len(clip.meters) == 1 and clip.position(0)
        for frame in range(first, last, self.block):
            end, told = min(frame + self.block, last), frame - round(ahead * rate)
            if steady:
                position = steady | {"position_beats": told / rate * steady["bpm"] / 60}
            else:
                position = clip.position(told / rate)
            self.plugin.set_transport(**position, position_samples=told, is_playing=rolling, **looping)
            inside = timed[bisect_left(frames, frame) : bisect_left(frames, end)]
            self.process(end - frame, [(at - frame, data) for at, data in inside])
            yield end / rate

    def play(self, clip, seconds=None, *, speed=None, **how):
        """By default to the clip's end and through the latency. `speed` paces it, with 1 for real time."""
        began, start = time.monotonic(), how.get("start", 0.0)
        seconds = clip.length - start + self.latency + 0.5 if seconds is None else seconds
        for reached in self.blocks(clip, seconds, **how):
            if speed:
                time.sleep(max(began + (reached - start) / speed - time.monotonic(), 0))
        return self.heard


def library_of(bundle):
    """Returns the compiled file in a bundle, whose name and place depend on the system."""
    (record,) = bundle.rglob("installed.txt")
    return next(path for path in record.parent.iterdir() if path.suffix not in (".txt", ".ttl"))


def build(folder, *formats):
    """Installs the plugin in `folder`, and returns its bundles by format."""
    from livestyle.plugin.install import bundle_path, install, numbered_styles, write_bundle

    bundles = {name: bundle_path(name, Path(folder)) for name in formats or ["vst3", "lv2"]}
    if BUILT_PLUGINS:
        for name, bundle in bundles.items():
            write_bundle(bundle, Path(BUILT_PLUGINS, f"{name}.library"), numbered_styles([bundle]))
    else:
        install(list(bundles), folder=Path(folder))
    return bundles
