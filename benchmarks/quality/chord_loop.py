"""How often the answer is on a note of the chord that is sounding, over a clocked chord loop, at each delay.

    python -m benchmarks.quality.chord_loop

The chords come on a channel of their own, which is named as the chord channel or else dropped. `convert`
is the same tune with its chords, restyled as a file. Shares are of the time for which notes sound.
"""

from itertools import product

import numpy as np

from livestyle import load_style
from livestyle.engine.engine import Engine
from livestyle.engine.events import Message
from livestyle.engine.input.routes import Route, Routes
from livestyle.engine.offline import play, restyle_tracks
from livestyle.engine.setup import Setup
from livestyle.engine.time.delay import Delay
from livestyle.files.config.presets import load_general
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap

STYLES = ("jazz", "jig", "reel", "pop", "classical")
CHORDS = [(48, 52, 55), (43, 47, 50), (45, 48, 52), (41, 45, 48)]
TUNES = [
    [76, 74, 72, 76, 74, 71, 74, 79, 76, 72, 69, 72, 77, 76, 74, 72],
    [72, 76, 79, 76, 79, 74, 71, 74, 72, 76, 81, 76, 77, 72, 69, 72],
]
PASSES, BEATS, BEAT_NS = 5, 16, SECOND_NS // 2


def notes(rows, channel):
    messages = []
    for beat, length, pitch in rows:
        messages.append(Message(beat * BEAT_NS, bytes([0x90 | channel, pitch, 80])))
        messages.append(Message(round((beat + 0.98 * length) * BEAT_NS), bytes([0x80 | channel, pitch, 0])))
    return sorted(messages)


def clock():
    """MIDI clock, with a song position that wraps after each pass."""
    wraps = [Message(n * BEATS * BEAT_NS - 5_000_000, b"\xf2\0\0") for n in range(1, PASSES)]
    pulses = [Message(n * BEAT_NS // 24, b"\xf8") for n in range(24 * BEATS * PASSES)]
    return [Message(0, b"\xfa"), *pulses, *wraps]


def on_chord(messages):
    """The share of the third and fourth passes for which the melody is on a note of the sounding chord."""
    started, fits = {}, []
    for time_ns, data in messages:
        if data[0] == 0x90 and data[2]:
            started[data[1]] = time_ns / BEAT_NS
        elif data[0] in (0x80, 0x90):
            beats = np.arange(started.pop(data[1]), time_ns / BEAT_NS, 1 / 24) + 1 / 48
            beats = beats[(beats >= 2 * BEATS) & (beats < 4 * BEATS)]
            fits += [data[1] % 12 in {p % 12 for p in CHORDS[int(beat) // 4 % 4]} for beat in beats]
    return np.mean(fits)


def measure(style, tune, delay, **routing):
    general, preset = load_general(), load_style(style)
    melody = notes([(beat, 1, pitch) for beat, pitch in enumerate(tune * PASSES)], 0)
    chords = notes([(4 * bar, 4, pitch) for bar, chord in enumerate(CHORDS * PASSES) for pitch in chord], 1)
    if delay == "convert":
        lines = BarLines(TempoMap.from_tempos([(0, BEAT_NS)]), [(0, Meter())])
        routes = Routes([Route(frozenset([16]))])
        return on_chord(restyle_tracks([melody, chords], lines, routes, Setup(), [preset], general)[0][0])
    engine = Engine(Setup(delay=Delay.parse(delay), **routing), [preset], general, report=False)
    played = sorted([*clock(), *chords, *melody], key=lambda message: message.time_ns)
    return on_chord([outcome for outcome in play(engine, played) if isinstance(outcome, Message)])


def main():
    print(f"| Delay | Chords | {' | '.join(STYLES)} |\n|---|---|{'--:|' * len(STYLES)}")
    ways = {"chord channel": {"chord_channel": 2}, "dropped": {"in_channels": (1,), "accompaniment": "drop"}}
    for delay, way in [("convert", ""), *product(("0", "1beat", "1bar", "loop"), ways)]:
        shares = [np.mean([measure(s, tune, delay, **ways.get(way, {})) for tune in TUNES]) for s in STYLES]
        print(f"| {delay} | {way} | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main()
