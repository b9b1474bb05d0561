"""What must hold for any playing at all."""

import gc
import os
import random
import weakref
from dataclasses import replace

import pytest
from support.songs import general, style
from support.stage import BANK, START_NS, Stage, cc, heard_notes, note, ns, preset, pulses, tune

from livestyle.engine.events import Message
from livestyle.engine.setup import Command, PartSetup, Setup
from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.delay import Delay
from livestyle.music.meter import Meter

SEEDS = int(os.environ.get("LIVESTYLE_SEEDS", 32))
METERS = ["4/4", "3/4", "6/8", "7/8", "2/2", "1/8"]
DELAYS = ["0", "0", "1beat", "3beats", "1bar", "1bar", "2bars", "loop", "loop"]
PARTS = [
    (),
    (),
    (PartSetup("a", (1,)), PartSetup("b", (2,), out_channel=5)),
    (PartSetup("b", (1,), split=61), PartSetup("a", (1,), amount=0), PartSetup("c")),
]


def random_setup(rng):
    return {
        "clock": rng.choice(["auto", "auto", "internal", "follow", "midi", "jack"]),
        "mode": rng.choice(["bar", "bar", "instant", "trade"]),
        "meter": Meter.parse(rng.choice(METERS)),
        "bpm": rng.uniform(60, 300),
        "latency_ms": rng.choice([0, 0, -30, 120]),
        "on_stop": rng.choice(["play", "cut"]),
        "out_channel": rng.choice([None, None, 2]),
        "count_in_bars": rng.choice([0, 0, 1]),
        "trade_bars": rng.randint(1, 3),
        "hold_bars": rng.randint(1, 3),
        "delay": Delay.parse(rng.choice(DELAYS)),
        "parts": rng.choice(PARTS),
        "accompaniment": rng.choice(["follow", "follow", "keep", "drop"]),
        "chord_channel": rng.choice([None, 3]),
        **{name: rng.random() < 0.2 for name in ("click", "thru", "send_clock")},
    }


def random_script(rng, bank, steps=250):
    """Notes, controllers, controls, transports and reloads, ending with every key up and no loop."""
    script, now, pulse = [], 0.0, None
    for _ in range(steps):
        gap = rng.choice([0, 0.001, 0.03, 0.125, 0.25, rng.random(), 12 * (rng.random() < 0.05)])
        if pulse:
            script += [(now + i * pulse, (0xF8,)) for i in range(int(min(gap, 1) / pulse))]
        now, channel, pitch = (
            now + gap,
            rng.choice([0, 0, 0, 1, 2, 9]),
            rng.choice([0, 48, 60, 61, 62, 72, 127]),
        )
        where = Transport(rng.random() < 0.7, now, rng.choice([None, 3]), rng.random(), Meter(3, 4), 4e8)
        setup = Setup(**random_setup(rng))
        kinds = {
            (0x90 | channel, pitch, rng.randint(1, 127)): 30,
            rng.choice([(0x80 | channel, pitch, 5), (0x90 | channel, pitch, 0)]): 45,
            rng.choice([(0xB0, 64, pitch), (0xE0, 0, pitch), (0xA0, pitch, 9), (0xB0, 123, 0)]): 8,
            rng.choice(
                [(0xC0, rng.randint(0, 5)), (0xB0, rng.randint(110, 119), rng.choice([0, 30, 127]))]
            ): 8,
            rng.choice([(0xFA,), (0xFB,), (0xFC,), (0xF2, rng.randrange(128), 0)]): 4,
            rng.choice([Command("mode"), Command("meter", rng.choice(METERS)), Command("learn", "hold")]): 2,
            rng.choice([Command("delay", rng.choice(DELAYS)), Command("accompaniment"), Command("hold")]): 3,
            (0xF2, 0, 0): 1,
            lambda engine, now_ns, where=where: engine.transport(now_ns, where): 1,
            lambda engine, now_ns, setup=setup: engine.reconfigure(now_ns, setup, bank[::-1]): 0.5,
            lambda engine, now_ns: engine.input_lost(now_ns): 0.5,
        }
        script.append((now, rng.choices(list(kinds), list(kinds.values()))[0]))
        if rng.random() < 0.03:
            pulse = rng.choice([None, 0.015, 0.03])
    quiet = [Command("hold", False), Command("click", False), Command("bpm", 240)]
    return [*script, *((now, item) for item in (lambda engine, now_ns: engine.input_lost(now_ns), *quiet))]


def stop_transport(engine, now_ns):
    engine.transport(now_ns, Transport(False, 0, None, 0, Meter(3, 4), 4e8))


def check_random_playing(seed, bank, **models):
    rng = random.Random(seed)
    lead = rng.choice([0, 0.036])
    stage = Stage(bank, lead=lead, record=True, **models, **random_setup(rng))
    script = random_script(rng, bank)
    stage.feed(script).until(script[-1][0] + 1)
    stage.feed([(script[-1][0] + 1, (0xFC,)), (script[-1][0] + 1, stop_transport)])
    stage.until(script[-1][0] + 90)
    bends = {data[0]: data[2] for _, data in stage.out if data[0] >> 4 == 0xE}
    assert set(bends.values()) <= {64}
    pedals = {data[0]: data[2] for _, data in stage.out if data[0] >> 4 == 0xB and data[1] == 64}
    assert not any(pedals.values())
    stage.run([], tail=0)
    heard_notes(stage.out)
    last_ns = {}
    for time_ns, data in stage.out:  # with a lead, only messages about one note are in order
        about = (data[0] & 15, data[1]) if lead and data[0] < 0xA0 else data[0] if lead else None
        assert time_ns >= last_ns.get(about, START_NS) or (lead and data[0] >= 0xA0)
        last_ns[about] = time_ns
    bars = stage.engine.take()
    for track in ([m for bar in bars for m in bar.played], [m for bar in bars for m in bar.restyled]):
        assert [at for at, _ in track] == sorted(at for at, _ in track)
        assert sum(1 if d[0] >= 0x90 and d[2] else -1 for _, d in track if d[0] < 0xA0) == 0


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_playing_hangs_no_note_and_never_turns_time_back(seed):
    check_random_playing(seed, BANK)


@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_random_playing_in_place(seed):
    check_random_playing(2000 + seed, BANK, in_place=True)


@pytest.mark.parametrize("seed", range(SEEDS // 8))
def test_random_playing_with_real_styles(seed):
    bank = [style(name) for name in ("jig", "jazz", "classical-minor", "chorale")]
    check_random_playing(1000 + seed, bank, general=general())


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_change_of_delay_meter_parts_or_place_loses_doubles_or_crushes_a_note(seed):
    rng = random.Random(seed)
    setup = {"lead": rng.choice([0, 0.036]), "record": True, "chord_channel": 3}
    stage = Stage(delay=Delay.parse(rng.choice(DELAYS[:-2])), parts=rng.choice(PARTS), **setup)
    script = [(0, (0xFA,)), *pulses(0, 40)] if rng.random() < 0.7 else []
    for _ in range(10):
        reloaded = Setup(parts=rng.choice(PARTS), chord_channel=3)
        changes = [
            *[Command("delay", rng.choice(DELAYS[:-2]))] * 3,
            Command("meter", rng.choice(METERS)),
            Command("bypass"),
            rng.choice([(0xFA,), (0xFB,), (0xFC,)]),
            (0xF2, rng.randrange(64), 0),
            lambda engine, now_ns, setup=reloaded: engine.reconfigure(now_ns, setup, BANK),
        ]
        script.append((rng.choice([rng.randrange(40) / 2 - 0.01, rng.uniform(0, 20)]), rng.choice(changes)))
    for pitch in range(0, 120, 2):
        at = max(0, pitch / 8 + rng.gauss(0, 0.03))
        script += note(at, rng.choice([0.1, 0.1, 2]), pitch, rng.choice([0, 0, 1, 9])) + note(at, 0.1, 125, 2)
    stage.run(script, tail=30)
    assert sorted(pitch // 2 for _, pitch in stage.onsets) == list(range(60))
    assert min(heard.end - heard.start for heard in stage.notes) > 0.005
    taken = [(at, data) for bar in stage.engine.take() for at, data in bar.restyled]
    assert sorted(data[1] for _, data in taken if data[0] >> 4 == 9) == sorted(n.pitch for n in stage.notes)


@pytest.mark.parametrize("seed", [*range(20), 415])
def test_no_transport_loses_or_doubles_a_note(seed):
    rng = random.Random(seed)
    script = [(0, (0xFA,)), *pulses(0, 40)]
    for _ in range(12):
        at = rng.choice([rng.randrange(40) / 2 - 0.01, rng.uniform(0, 20)])
        script.append((at, rng.choice([(0xFA,), (0xFB,), (0xFC,), *[(0xF2, rng.randrange(64), 0)] * 4])))
    for pitch in range(0, 120, 2):
        script += note(max(0, pitch / 8 + rng.gauss(0, 0.03)), 0.1, pitch)
    snap = preset(
        "snap",
        lambda bar, ahead: [
            n._replace(onset_ticks=tick) for n, tick in zip(bar.notes, bar.grid_ticks, strict=True)
        ],
    )
    stage = Stage([snap], lead=rng.choice([0, 0.036])).run(script)
    assert sorted(pitch for _, pitch in stage.onsets) == list(range(0, 120, 2))


@pytest.mark.parametrize("seed", range(6))
def test_how_often_advance_is_called_changes_nothing(seed):
    def played(extra):
        rng = random.Random(seed)
        stage = Stage(lead=rng.choice([0, 0.036]), **random_setup(rng))
        script = random_script(rng, BANK)
        script += [(rng.uniform(0, script[-1][0]), lambda engine, now_ns: None) for _ in range(extra)]
        stage.run(script)
        return sorted(stage.out), stage.events

    assert played(0) == played(1000)


def test_advancing_only_at_the_end_changes_nothing():
    script = sorted(tune(range(60, 90), step=0.3))
    stage = Stage(style="busy")
    for at, data in script:
        stage.engine.receive(ns(at), bytes(data))
    assert stage.engine.advance(ns(30)) == Stage(style="busy").run(script).out


def test_transposed_input_gives_transposed_output():
    def played(shift):
        pitches = [pitch + shift for pitch in (60, 64, 67, 65, 64, 62, 60, 59) * 3]
        stage = Stage([style("reel")], general()).run(tune(pitches) + tune([41 + shift], 1))
        return [heard._replace(pitch=heard.pitch - shift) for heard in stage.notes]

    assert played(0) == played(5)


def long_run(stage, bars, bar_seconds, octaves=False):
    """The worst error of any bar's first note in ns, and how many objects the last quarter added."""
    engine, worst_ns, objects = stage.engine, 0, []
    gc.collect()
    gc.disable()  # as in the daemon, so a cycle would count as a leak
    try:
        for bar in range(bars):
            line, line_ns = bar * bar_seconds, ns(bar * bar_seconds)
            out: list[Message] = engine.advance(line_ns)
            pitches = [72 + bar % 5, 76, 79, 74]
            script = tune(pitches, line, bar_seconds / 4, bar_seconds / 5)
            if octaves:
                script += tune([pitch - 12 for pitch in pitches], line + 0.004, bar_seconds / 4, 0.3)
                script += cc(line + 0.1, 64, 127) + cc(line + 0.9, 64, 0) + note(line, 1, 40, channel=1)
            for at, data in sorted(script):
                engine.receive(ns(at), bytes(data))
            engine.events(), engine.take()
            if bar > bars // 2:
                worst_ns = max(worst_ns, min((abs(time_ns - line_ns) for time_ns, _ in out), default=0))
            if bar in (bars * 3 // 4 - 1, bars - 1):
                objects.append(len(gc.get_objects()))
    finally:
        gc.enable()
    return worst_ns, objects[1] - objects[0]


def test_ten_hours_neither_drift_nor_leak():
    setup = {"record": True, "lead": 0.036, "bpm": 23, "meter": Meter(12, 4)}
    worst_ns, growth = long_run(Stage([style("chorale")], general(), **setup), 1160, 12 * 60 / 23)
    assert worst_ns < 100
    assert growth < 50


@pytest.mark.parametrize(("delay", "hold"), [("0", False), ("1beat", False), ("2bars", True)])
def test_octaves_and_a_held_loop_leak_nothing_at_any_delay(delay, hold):
    stage = Stage(delay=Delay.parse(delay), record=True).feed([(0, Command("hold", hold))])
    assert long_run(stage, 160, 2, octaves=True)[1] < 50


def test_presets_that_were_reloaded_long_ago_are_freed():
    stage, loaded = Stage([style("jig")], general()), []
    for bar in range(50):
        fresh = replace(style("jig"))
        loaded.append(weakref.ref(fresh))
        stage.engine.reconfigure(ns(2 * bar), Setup(), [fresh])
        stage.feed(tune([60, 64, 67, 65], 2 * bar))
    assert not any(each() for each in loaded[:10])
