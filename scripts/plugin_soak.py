"""Play two hands through the plugin in real time, with automation, loops, locates and tempo changes.

    python -m scripts.plugin_soak --minutes 30

One instance of each format plays in place, and a third plays live with changing delays. It fails if a note is
lost or hangs, if a helper is replaced or logs a problem, or if memory grows. The notes that must survive
are drums, which are never restyled.
"""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack

import psutil

from livestyle.music.tunes import HYMN, MINOR, REEL
from scripts.soaking import run_soak
from tests.support.daw import Clip, Daw, build, helpers
from tests.support.jack import attacks, hanging, note

RATE, BLOCK = 48_000, 512
MAX_GROWTH_MB = 8
DRUM = 0x99


def passage(generator):
    """Returns a few bars from somewhere in a song: the clip, its messages, its start and its length."""
    tune, bpm, bars = (
        generator.choice([REEL, HYMN, MINOR]),
        generator.randrange(80, 170),
        generator.randrange(2, 7),
    )
    length = tune.melody.meter.bar_quarters
    first = generator.randrange(200) * length
    clip = Clip.of(tune, bars, bpm, first)
    lines = [first + bar * length for bar in range(bars)]
    chords = [(pitch, at, length) for at in lines for pitch in generator.choice([(38, 45, 54), (43, 47, 50)])]
    clip = clip._replace(rows=[(pitch, onset, held - 0.05) for pitch, onset, held in clip.rows + chords])
    messages, seconds = clip.messages(), clip.seconds
    for at in lines:
        messages += [(seconds(at + 0.2), b"\xb0\x40\x7f"), (seconds(at + length - 0.2), b"\xb0\x40\x00")]
        messages += [
            m for beat in range(int(length)) for m in note(seconds(at + beat), 36 + beat, 0.1, channel=9)
        ]
    return clip, sorted(messages, key=lambda message: message[0]), seconds(first), seconds(bars * length)


def automate(daws, generator):
    name, value = generator.choice(
        [
            ("Style", generator.randrange(12)),
            ("Amount", generator.uniform(0.5, 2)),
            ("Variation", generator.randrange(100)),
            ("Accompaniment", generator.randrange(2)),
            ("Delay", generator.randrange(5)),
            ("Delay unit", generator.randrange(2)),
        ]
    )
    for daw in daws:
        daw.set(name, value)


def private_megabytes(processes):
    return [(info.rss - info.shared) / 2**20 for info in (process.memory_info() for process in processes)]


class Tally:
    """What has come out of one instance. It keeps no list, so that the script's own memory stays flat."""

    def __init__(self):
        self.drums, self.notes, self.down = Counter(), 0, []

    def take(self, daw):
        struck = [data for _, data in attacks(daw.heard)]
        self.drums.update(data[1] for data in struck if data[0] == DRUM)
        self.notes += len(struck)
        self.down = [
            (0, bytes([0xB0 | channel, 64, 127] if pitch == "pedal" else [0x90 | channel, pitch, 1]))
            for channel, pitch in hanging(self.down + daw.heard)
        ]
        daw.heard = []


def soak(minutes, seed, folder):
    seconds = minutes * 60
    os.environ["LIVESTYLE_PRESETS"] = os.environ["XDG_STATE_HOME"] = os.fspath(folder)
    generator, bundles = random.Random(seed), build(folder / "plugins")
    ways = {"VST3": ("vst3", {}), "LV2": ("lv2", {}), "VST3, live": ("vst3", {"Mode": "Live"})}
    with ExitStack() as stack:
        daws = [
            stack.enter_context(Daw(bundles[name], RATE, BLOCK, **settings))
            for name, settings in ways.values()
        ]
        daws[2].settle(0)
        for daw in daws:
            daw.stop()
            daw.plugin.non_realtime = False
        processes, tallies = [psutil.Process(), *helpers()], [Tally() for _ in daws]
        drums, played, passes, memory, began = Counter(), 0, 0, [], time.monotonic()

        def play(clip, messages, start, length):
            for _ in zip(
                *(daw.blocks(clip, length, start=start, messages=messages) for daw in daws), strict=True
            ):
                if messages and generator.random() < BLOCK / RATE / 2:
                    automate(daws, generator)
                # After a stall a sound card drops time, and does not rush to make it up.
                nonlocal began
                began = max(began, time.monotonic() - daws[0].frame / RATE - 0.05)
                time.sleep(max(began + daws[0].frame / RATE - time.monotonic(), 0))
            for tally, daw in zip(tallies, daws, strict=True):
                tally.take(daw)

        while daws[0].frame / RATE < seconds:
            clip, messages, start, length = passage(generator)
            for _ in range(generator.choice([1, 1, 2, 3])):
                play(clip, messages, start, length)
                drums.update(data[1] for _, data in attacks(messages) if data[0] == DRUM)
                played, passes = played + len(attacks(messages)), passes + 1
                memory.append(private_megabytes(processes))
        play(clip, [], start + length, 20)  # and no Stop, which would release whatever hangs
        same_helpers = set(helpers()) == set(processes[1:])

    print(f"{played} notes in, over {passes} passes")
    settled = [sum(row) for row in memory[len(memory) // 3 :]]
    half = len(settled) // 2
    log = "".join(path.read_text() for path in folder.rglob("plugin.log"))
    checks = {
        f"{name}: {tally.notes} notes out, {(drums - tally.drums).total()} lost, "
        f"{(tally.drums - drums).total()} doubled, {len(tally.down)} hanging": tally.drums == drums
        and not tally.down
        for name, tally in zip(ways, tallies, strict=True)
    }
    growth = (max(settled[half:]) - max(settled[: half or 1])) / len(ways)
    checks[f"private memory: {settled[0]:.1f} MB, at last {settled[-1]:.1f} MB"] = growth < MAX_GROWTH_MB
    checks["the helpers are the ones that started"] = same_helpers
    checks[f"problems in the log: {len(log.splitlines())} {log[:300]}"] = not log
    return checks


if __name__ == "__main__":
    run_soak(__doc__, soak)
