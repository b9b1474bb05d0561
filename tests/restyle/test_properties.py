"""What must hold of any restyled tune, in every style and meter."""

import os
import random
from itertools import pairwise

import pytest
from support.songs import Row, converted, general, notes_of, rows, song, style, track, tune_rows
from support.stage import Stage, pulses
from support.stage import note as played_note

from livestyle.engine.time.delay import Delay
from livestyle.files.config.presets import list_presets
from livestyle.music.key import SCALES, Key
from livestyle.music.meter import Meter
from livestyle.music.tunes import TUNES

STYLES = [info.name for info in list_presets() if info.bundled]
METERS = ["4/4", "4/4", "3/4", "2/4", "6/8", "9/8", "12/8", "3/8", "5/4", "7/8", "2/2"]
SEEDS = range(int(os.environ.get("LIVESTYLE_SEEDS", 3 * len(STYLES))))
PULSE = 1 / 400


def random_tune(rng):
    """Eight bars in C with rests, ties, a change of meter, and repeats that overlap.

    It ends on a bar line.
    """
    meters, line = [], 0.0
    for meter, bars in [(rng.choice(METERS), rng.randint(2, 5)) for _ in range(2)]:
        meters.append((line, meter))
        line += bars * Meter.parse(meter).bar_quarters
    notes, at, degree = [], rng.choice([0, 0, 0.5, 1]), 7
    while at < line:
        length = min(rng.choice([0.25, 0.5, 0.5, 0.5, 1, 1, 1, 1.5, 2, 3, 5.5]), line - at)
        degree = min(max(degree + rng.choice([-2, -1, -1, 0, 1, 1, 2]), 0), 14)
        pitch = 60 + 12 * (degree // 7) + SCALES["major"][degree % 7]
        if rng.random() < 0.9 or at + length == line:
            overlap = 1 / 480 if at + length < line and rng.random() < 0.3 else 0
            notes.append(Row(at, length * rng.choice([1, 1, 0.9]) + overlap, pitch))
        at += length
    return notes, meters, line


def check(played, answer, line, bpm):
    seconds = 60 / bpm
    assert min(note.length for note in answer) * seconds > 0.025, "a note has no length"
    assert max(note.end for note in answer) <= line + PULSE, "the clip has grown"
    for first, second in pairwise(answer):
        assert first.end <= second.onset + PULSE, "the line overlaps itself"
        near = [note.onset for note in played if first.onset - 1 <= note.onset <= second.onset + 1]
        played_gap = min([later - earlier for earlier, later in pairwise(near)], default=1)
        assert second.onset - first.onset >= min(0.09 / seconds, played_gap) - PULSE, (first, second)
    for long in [note for note in played if note.length >= 2]:
        heard = sum(max(0, min(note.end, long.end) - max(note.onset, long.onset)) for note in answer)
        assert heard >= 0.5 * long.length, ("a long note has shrunk", long)


@pytest.mark.parametrize("seed", sorted({*SEEDS, 214, 244, 257, 369, 394, 506}))
def test_random_tunes(seed):
    rng = random.Random(seed)
    (played, meters, line), bpm = random_tune(rng), rng.choice([70, 96, 120, 150])
    options = {
        "seed": seed,
        "amount": rng.choice([0.5, 1, 1, 2]),
        "delay": Delay.parse(rng.choice(["1bar", "1bar", "1beat", "2bars"])),
    }
    result = converted(song(track(played), meters=meters, bpm=bpm), STYLES[seed % len(STYLES)], **options)
    check(played, notes_of(result), line, bpm)


@pytest.mark.parametrize("name", STYLES)
def test_real_tunes(name):
    for tune in random.Random(name).sample(list(TUNES.values()), 2):
        meter, played = tune.melody.meter, tune_rows(tune)
        bpm = tune.bpm * meter.beat_quarters
        result = converted(song(track(played), meters=[(0, str(meter))], bpm=bpm), name)
        check(played, notes_of(result), played[-1].end, bpm)


@pytest.mark.parametrize("name", STYLES)
def test_a_pickup_at_the_very_start_of_a_file_keeps_its_length(name):
    played = rows([74, 72, 71, 69, 67, 69, 71, 72, 74], [0.5, 0.5, 0.5, 1, 1, 1, 1, 2, 2])
    check(played, notes_of(converted(song(track(played), pickup=1.5), name)), 9.5, 120)


@pytest.mark.parametrize("name", STYLES)
def test_a_held_chord_is_not_cut_by_the_melody(name):
    chords = rows([(48, 60, 64), (50, 62, 65), (43, 62, 65), (48, 60, 64)], 4.0)
    melody = rows([67, 69, 67, 67, 69, 67, 69, 69, 67, 67, 69, 71, 67], [1] * 12 + [4])
    result = notes_of(converted(song(track(chords + melody)), name, key=Key(0), accompaniment="keep"))
    assert set(chords) <= set(result)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_scale_holds_through_changes_of_meter(seed):
    played, meters, _ = random_tune(random.Random(seed))
    result = converted(song(track(played), meters=meters), "enka-scale", key=Key(0), seed=seed)
    assert {note.pitch % 12 for note in notes_of(result)} <= set(style("enka-scale").choices.scale)


def random_loop(rng):
    """A pass of a loop in one meter, with its meter and its length, and a style that keeps the mode."""
    played, [(_, meter), (length, _)], _ = random_tune(rng)
    played = [
        note._replace(length=min(note.length - 0.01, length - note.onset - 0.01))
        for note in played
        if note.onset < length
    ]
    names = [name for name in STYLES if not (style(name).choices.scale or style(name).choices.mode)]
    return played, meter, length, rng.choice(names)


def four_times(notes, length):
    return [note._replace(onset=note.onset + lap * length) for lap in range(4) for note in notes]


def check_passes(notes, length):
    first, *later = [
        [
            value
            for n in notes
            if (n.onset + 0.1) // length == lap
            for value in (n.onset - lap * length, *n[1:])
        ]
        for lap in range(4)
    ]
    assert first
    assert later == [pytest.approx(first, abs=0.02)] * 3


def chords_under(meter, length):
    bar = Meter.parse(meter).bar_quarters
    triads = [(36, 40, 43), (41, 45, 48), (43, 47, 50), (45, 48, 52), (38, 41, 45)]
    return [note._replace(length=0.9 * bar) for note in rows(triads[: round(length / bar)], bar)]


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_passes_of_a_loop_are_equal(seed):
    rng = random.Random(seed)
    played, meter, length, name = random_loop(rng)
    tracks = [track(four_times(played, length))]
    if seed % 2:
        tracks.append(track(four_times(chords_under(meter, length), length), channel=1))
    check_passes(notes_of(converted(song(*tracks, meters=[(0, meter)]), name, seed=seed)), length)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_passes_of_a_transports_loop_are_equal_at_each_delay(seed):
    rng = random.Random(seed)
    played, meter, length, name = random_loop(rng)
    delay = Delay.parse(["1beat", "1bar", "2bars", "loop", "0"][seed // 3 % 5])
    script = [(0, (0xFA,)), *pulses(0, 4 * length), (2 * length, (0xFC,))]
    script += [(lap * length / 2 - 0.01, (0xF2, 0, 0)) for lap in (1, 2, 3)]
    for channel, notes in enumerate([played, chords_under(meter, length) if seed % 2 else []]):
        for row in four_times(notes, length):
            script += played_note(row.onset / 2, row.length / 2, row.pitch, channel)
    meter = Meter.parse(meter)
    setup = {"meter": meter, "bpm": 120 / meter.beat_quarters, "delay": delay, "in_channels": (1,)}
    stage = Stage([style(name)], general(), seed=seed, **setup).run(script, tail=40)
    late = length if delay.unit == "loop" else delay.quarters(meter)
    heard = [Row(2 * n.start - late, 2 * (n.end - n.start), n.pitch) for n in stage.notes if not n.channel]
    check_passes(heard, length)
