"""Play into livestyle through a private JACK server, with two hands, two parts and every kind of change.

    python -m scripts.soak --minutes 30

It fails if a note is lost or hangs, if the daemon stops or complains, or if its memory grows.
Styles, delays, the rig and the transport all change as it plays. The drums and the left hand are never
added to or merged, so each of their notes must come back.
"""

import itertools
import os
import random
import time
from collections import Counter

import mido
import psutil

from livestyle.music.tunes import HYMN, MINOR, REEL
from scripts.soaking import run_soak
from tests.support.jack import RATE, Livestyle, Player, attacks, hanging, jack_server, note, tune_messages

BPM, BAR_SECONDS, TUNE_BARS = 120, 2, 16
SPLIT = 48
DELAY_CC = 80
LONGEST_DELAY_BARS = 4
RIG = f"""
style: mine
parts:
  - {{name: keys, in-channels: 1, split: {SPLIT}}}
  - {{name: flute, in-channels: 2, style: reel}}
bindings:
  - {{cc: {DELAY_CC}, action: delay}}
"""
MAX_GROWTH_MB = 8


def performance(seconds, generator):
    messages, tunes = [], itertools.cycle([REEL, HYMN, MINOR])
    for start in range(0, seconds, TUNE_BARS * BAR_SECONDS):
        bars = min(TUNE_BARS, (seconds - start) // BAR_SECONDS)
        tune = tune_messages(next(tunes).melody, BPM, bars, start + 0.1)
        messages += [*tune, *[(at, bytes([data[0] + 1, data[1] + 7, data[2]])) for at, data in tune]]
    for start in range(0, seconds, BAR_SECONDS):
        root = generator.randrange(30, SPLIT - 10)
        for eighth, interval in enumerate([0, 7, 4, 7] * 2):
            messages += note(start + 0.1 + eighth / 4, root + interval, 0.23)
        messages += [m for beat in range(4) for m in note(start + 0.1 + beat / 2, 36 + beat, 0.1, channel=9)]
        messages += [(start + 0.3, b"\xb0\x40\x7f"), (start + 1.9, b"\xb0\x40\x00")]
        controls = [
            [0xB0, 85, generator.randrange(8)],
            [0xB0, 86, 127],
            [0xB0, 90, 127],
            [0xB0, DELAY_CC, generator.randrange(100)],  # any but the loop, which these jumps do not make
            [0xB0, 89, generator.randrange(20, 128)],
        ]
        messages.append((start + generator.uniform(0, BAR_SECONDS), bytes(generator.choice(controls))))
    moves, at = [(0.1, "start")], 0.0
    while (at := at + generator.uniform(5, 25)) < seconds:
        jump = [(at, generator.randrange(600 * RATE))]
        moves += generator.choice([jump, jump, [(at, "stop"), (at + generator.uniform(0.2, 4), "start")]])
    return messages, moves


def unchanged(messages):
    return Counter(data[0] for _, data in attacks(messages) if data[0] == 0x99 or data[1] < SPLIT)


def megabytes(daemon):
    processes = psutil.Process(daemon.process.pid), daemon.worker
    return sum(info.rss - info.shared for info in (process.memory_info() for process in processes)) / 2**20


def soak(minutes, seed, folder):
    seconds = max(round(minutes * 30), 5) * BAR_SECONDS
    generator = random.Random(seed)
    messages, moves = performance(seconds, generator)
    rig, preset, take = folder / "rig.yaml", folder / "mine.yaml", folder / "take.mid"

    def edit():
        style = generator.choice(["jig", "jazz", "pop"])
        mistake = "amuont: [\n" if generator.random() < 0.2 else ""
        preset.write_text(f"extends: {style}\namount: {generator.uniform(0.5, 1.5):.2f}\n{mistake}")
        rig.write_text(f"{RIG}seed: {generator.randrange(1000)}\n")

    preset.write_text("extends: jig\n")
    rig.write_text(RIG)
    memory = []
    with (
        jack_server("soak") as server,
        Livestyle(
            server.env | {"LIVESTYLE_PRESETS": os.fspath(folder)}, "--config", rig, "--record", take
        ) as daemon,
        Player(
            server.env,
            messages,
            ["livestyle:in"],
            ["livestyle:out"],
            seconds=seconds + (LONGEST_DELAY_BARS + 3) * BAR_SECONDS,
            transport=moves,
            timebase=(BPM, 4, 4),
        ) as player,
    ):
        while "done" not in player.lines and daemon.process.poll() is None is player.process.poll():
            memory.append(megabytes(daemon))
            edit()
            time.sleep(5)
        heard = player.finish()  # before the daemon stops, which would release whatever hangs
        status, errors = daemon.stop(), daemon.errors

    played = attacks(messages)
    lost = unchanged(messages) - unchanged(heard)
    recorded = sum(m.type == "note_on" and m.velocity > 0 for m in mido.MidiFile(take).tracks[1])
    melody = [frame / RATE for frame, data in attacks(heard) if data[0] == 0x90 and data[1] >= SPLIT]
    silence = max(later - earlier for earlier, later in itertools.pairwise([0, *melody, seconds]))
    settled = memory[len(memory) // 4 :]  # the first reload imports NumPy into the main process
    half = len(settled) // 2
    growth = max(settled[half:]) - max(settled[: half or 1])
    notices = [notice["text"] for notice in daemon.events("notice") if notice["level"] == "warning"]
    reloads = sum(notice["text"].startswith("reloaded") for notice in daemon.events("notice"))
    print(
        f"{len(played)} notes in, {len(attacks(heard))} out; {len(moves)} transport moves, {reloads} reloads"
    )
    print(*(f"warning ({count} times): {text}\n" for text, count in Counter(notices).items()), sep="", end="")
    return {
        f"lost notes: {lost.total()}": not lost,
        f"longest gap in the melody: {silence:.1f} s": silence < (LONGEST_DELAY_BARS + 3) * BAR_SECONDS,
        f"hanging notes: {len(hanging(heard))}": not hanging(heard),
        f"played notes in the take: {recorded}": recorded == len(played),
        f"private memory: {settled[0]:.1f} MB, at last {settled[-1]:.1f} MB": growth < MAX_GROWTH_MB,
        f"exit status: {status} {errors}": status == 0 and not errors,
    }


if __name__ == "__main__":
    run_soak(__doc__, soak)
