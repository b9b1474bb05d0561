"""Notes as a .wav file: a soft electric piano in a small room, with plain drums or a quiet pulse.

Each pitch is synthesised once and cut to length. The file is mixed a block at a time, so that the
only memory that grows with its length is the file itself.
"""

import io
import wave
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError

Samples = NDArray[np.float32]

RATE_HZ = 32_000
MAX_MINUTES = 60

_RING = 5 * RATE_HZ  # by then even a held note has died away
_DAMPER = np.linspace(1, 0, RATE_HZ // 14, dtype=np.float32) ** 3
_FFT_SIZE = 1 << 17
_ECHO = RATE_HZ * 3 // 4
_BLOCK = _FFT_SIZE - _ECHO
_TICK = -4


class Sounded(NamedTuple):
    pitch: int
    velocity: int
    start_seconds: float
    end_seconds: float


def drum_height(key: int) -> int:
    """Sort General MIDI's drums into bass drums (0), snares and toms (1), and cymbals and the rest (2)."""
    return 0 if key in (35, 36) else 1 if key in (37, 38, 39, 40, 41, 43, 45, 47, 48, 50) else 2


def render_wav(
    notes: Iterable[Sounded], *, drums: Iterable[Sounded] = (), pulse_seconds: Iterable[float] = ()
) -> bytes:
    """Return a mono, 16-bit .wav file of the notes, which may overlap and come in any order.

    A tick sounds at each of `pulse_seconds`.
    """
    # Drums and ticks are carried as notes with pitches below 0, so that one queue serves all.
    notes = [*notes, *(hit._replace(pitch=-1 - drum_height(hit.pitch)) for hit in drums)]
    seconds = max((note.end_seconds for note in notes), default=0)
    if seconds > 60 * MAX_MINUTES:
        raise LivestyleError(
            f"audio is limited to {MAX_MINUTES} minutes and this is {seconds / 60:.0f}; write MIDI instead"
        )
    ticks = [Sounded(_TICK, 127, time, time) for time in pulse_seconds if time <= seconds]
    queue = sorted(notes + ticks, key=lambda note: note.start_seconds, reverse=True)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        for block in _in_room(_mix(queue, int(seconds * RATE_HZ) + len(_DAMPER) + _ECHO)):
            writer.writeframesraw((32767 * np.tanh(block)).astype(np.int16).tobytes())
    return file.getvalue()


def _mix(queue: list[Sounded], frames: int) -> Iterator[Samples]:
    """Yield the mixed sound a block at a time. It empties `queue`, which has its earliest note at the end."""
    tone = cache(_tone)
    hits = [*_drums(), _tick()]
    mix = np.zeros(_BLOCK + _RING, np.float32)
    for first in range(0, frames, _BLOCK):
        while queue and (at := max(0, round(queue[-1].start_seconds * RATE_HZ)) - first) < _BLOCK:
            note = queue.pop()
            sound = hits[-1 - note.pitch] * (note.velocity / 127) if note.pitch < 0 else _strike(note, tone)
            mix[at : at + len(sound)] += sound
        yield mix[: min(_BLOCK, frames - first)]
        mix = np.concatenate([mix[_BLOCK:], np.zeros(_BLOCK, np.float32)])


def _strike(note: Sounded, tone: Callable[[int], tuple[Samples, Samples]]) -> Samples:
    held = max(RATE_HZ // 30, round((note.end_seconds - note.start_seconds) * RATE_HZ))
    body, shine = (layer[: held + len(_DAMPER)] for layer in tone(note.pitch))
    touch = note.velocity / 127
    sound = 0.5 * touch**1.3 * (body + touch * shine)
    sound[-len(_DAMPER) :] *= _DAMPER
    return sound


def _tone(pitch: int) -> tuple[Samples, Samples]:
    """Return a pitch's two layers: low partials that ring on, and brief high ones for a harder touch."""
    hz = 440 * 2 ** ((pitch - 69) / 12)
    seconds = np.arange(_RING) / RATE_HZ
    phase = (2 * np.pi * (hz * seconds % 1)).astype(np.float32)
    age = (seconds * (hz / 440) ** 0.3).astype(np.float32)  # high notes die sooner
    attack = np.minimum(seconds / 0.004, 1).astype(np.float32)

    def layer(*partials: tuple[int, float, float]) -> Samples:
        total = np.zeros(_RING, np.float32)
        for harmonic, level, decay_per_second in partials:
            if harmonic * hz < RATE_HZ / 2:
                total += level * np.sin(harmonic * phase) * np.exp(-decay_per_second * age)
        return total * attack

    return (
        layer((1, 0.55, 0.8), (1, 0.35, 5), (2, 0.25, 1.6), (3, 0.08, 2.4)),
        layer((2, 0.2, 6), (3, 0.15, 7), (4, 0.14, 5), (5, 0.06, 9), (7, 0.05, 14)),
    )


def _drums() -> list[Samples]:
    """Return the sounds of a bass drum, a snare and a hi-hat."""
    seconds = np.arange(RATE_HZ // 4, dtype=np.float32) / RATE_HZ
    noise = _noise(len(seconds) + 1)
    falling = np.sin(2 * np.pi * (50 * seconds - 2 * np.expm1(-35 * seconds)))
    rattle = noise[1:] + np.sin(2 * np.pi * 185 * seconds)
    return [
        0.5 * falling * np.exp(-22 * seconds),
        0.2 * rattle * np.exp(-30 * seconds),
        0.06 * np.diff(noise) * np.exp(-70 * seconds),
    ]


def _tick() -> Samples:
    seconds = np.arange(RATE_HZ // 25, dtype=np.float32) / RATE_HZ
    return 0.07 * np.diff(_noise(len(seconds) + 1)) * np.exp(-170 * seconds)


def _noise(frames: int) -> Samples:
    return np.random.default_rng(0).random(frames, np.float32) * 2 - 1


def _in_room(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Yield the blocks with reverberation, by overlap-add convolution with decaying noise."""
    response = _noise(_ECHO) * np.exp(np.linspace(0, -6, _ECHO, dtype=np.float32))
    response[: RATE_HZ // 50] = 0
    response *= 0.2 / np.linalg.norm(response)
    response[0] = 1
    room = np.fft.rfft(response, _FFT_SIZE)
    echo = np.zeros(_ECHO, np.float32)
    for block in blocks:
        wet = np.fft.irfft(np.fft.rfft(block, _FFT_SIZE) * room).astype(np.float32)
        wet[:_ECHO] += echo
        echo = wet[_BLOCK:]
        yield wet[: len(block)]
