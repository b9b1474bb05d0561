"""--clock follow on whole tunes, played with a swaying tempo."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.playing import performed, share_near, song_rows, swaying
from support.stage import Stage, heard_notes, note, seconds_of

from livestyle.beats.forward import ForwardTracker, nearest_way
from livestyle.beats.signs import Count
from livestyle.engine.events import Beat
from livestyle.engine.setup import Command
from livestyle.music.meter import Meter
from livestyle.music.tunes import HYMN, JIG, MINOR, MINUET, REEL


def follow(tune, rows, seconds, more=(), **setup):
    """The times of the engine's bar lines, having checked that every note came back once and ended."""
    rows = performed(rows, seconds)
    script = [m for on, off, p, v, track in rows for m in note(on, off - on, int(p), int(track), int(v))]
    stage = Stage(clock="follow", meter=tune.melody.meter, amount=0, lead=0.036, **setup).run(
        [*script, *more], 15
    )
    assert sorted(heard.pitch for heard in heard_notes(stage.out)) == sorted(rows[:, 2])
    return np.array([seconds_of(beat.time_ns) for beat in stage.of(Beat) if beat.beat == 1])


def slipped(rows, line, beats):
    """The rows with a beat dropped (-1) or added (1) before this bar line."""
    rows = rows[(rows[:, 0] < line - 1) | (rows[:, 0] >= line) | (beats > 0)]
    rows[rows[:, 0] < line, 1] = rows[rows[:, 0] < line, 1].clip(max=line + beats)
    rows[rows[:, 0] >= line, :2] += beats
    return rows


@pytest.mark.parametrize(("tune", "bpm"), [(HYMN, 88), (MINUET, 140), (JIG, 96)], ids=["4/4", "3/4", "6/8"])
def test_it_needs_no_tempo(tune, bpm):
    rows, seconds = song_rows(tune), swaying(60 / bpm, 0.04)
    lines = np.arange(0, rows[-1, 0], tune.melody.meter.bar_ticks // 12)
    assert share_near(seconds(lines[2:]), follow(tune, rows, seconds)) > 0.9


def test_it_starts_from_a_pickup():
    rows, seconds = song_rows(MINUET), swaying(0.5, 0.04)
    rows = np.concatenate([[(2, 3, 62, 75, 0)], rows + np.array([3, 3, 0, 0, 0])])
    assert share_near(seconds(np.arange(12, rows[-1, 0], 3)), follow(MINUET, rows, seconds)) > 0.9


@pytest.mark.parametrize(
    ("tune", "pickup"),
    [(MINUET, [(-1, 0, 62)]), (JIG, [(-1 / 3, 0, 62)]), (REEL, [(-1, -0.5, 66), (-0.5, 0, 64)])],
    ids=["minuet", "jig", "reel"],
)
def test_a_bare_melody_shows_its_pickup_by_the_eighth_bar(tune, pickup):
    bar, seconds = tune.melody.meter.bar_ticks // 12, swaying(0.55, 0.02)
    rows = np.concatenate([[(*row, 80, 0) for row in pickup], song_rows(tune, backing=False)])
    lines = follow(tune, rows, seconds, bpm=109)
    assert share_near(seconds(np.arange(7 * bar, rows[-1, 0], bar)), lines) == 1


def test_a_breath_between_phrases_loses_no_count():
    rows, beats = song_rows(MINUET, 2, backing=False), np.arange(0, 200, 0.25)

    def seconds(at):
        return np.interp(at, beats, 1.3 + 0.5 * beats + 0.17 * (beats // 12))

    inner_lines = [line for line in range(3, int(rows[-1, 0]), 3) if line % 12]
    assert share_near(seconds(inner_lines), follow(MINUET, rows, seconds, bpm=118)) > 0.9


def test_it_counts_out_a_meter_that_the_network_does_not_know():
    rows, seconds = song_rows(HYMN, backing=False), swaying(0.6, 0.03)
    in_five = SimpleNamespace(melody=SimpleNamespace(meter=Meter(5, 4)))
    assert share_near(seconds(np.arange(0, rows[-1, 0], 5)), follow(in_five, rows, seconds, bpm=100)) == 1


def test_it_finds_the_tune_again_after_long_and_senseless_playing():
    random, tracker = np.random.default_rng(0), ForwardTracker(Count(3, False), 0.5, tempo_is_told=True)
    times = np.cumsum(
        random.choice([0, 0.03, 0.1, 0.3, 40], 700, p=[0.2, 0.1, 0.4, 0.29, 0.01]) * random.random(700)
    )
    for seconds, pitch in zip(times.tolist(), random.integers(-128, 128, 700).tolist(), strict=True):
        tracker.press(seconds, pitch, pitch, 80)
    for onset, end, pitch, velocity, _ in song_rows(MINUET, backing=False)[:-8]:
        place = tracker.press(times[-1] + 2 + onset / 2, pitch, pitch, velocity)
        tracker.release(times[-1] + 2 + end / 2, pitch)
    assert nearest_way(place.beats - onset, 3) == pytest.approx(0, abs=0.1)
    assert place.beat_seconds == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("beats", [-1, 1], ids=["dropped", "added"])
def test_it_recovers_from_a_slipped_beat_within_four_bars(beats):
    rows, seconds = slipped(song_rows(MINUET, 2), 18, beats), swaying(0.55, 0.04)
    lines = follow(MINUET, rows, seconds, bpm=109)
    assert share_near(seconds(np.arange(30, rows[-1, 0], 3) + beats), lines) > 0.9


@pytest.mark.parametrize(
    ("tune", "bars", "beats"),
    [(MINUET, 7, -1), (JIG, 7, 1), (MINOR, 7, 1), (REEL, 17, -1), (HYMN, 17, -1)],
    ids=["minuet", "jig", "minor", "reel, known by its repeats", "hymn, known by its repeats"],
)
def test_a_bare_melody_recovers_from_a_slipped_beat_within_four_bars(tune, bars, beats):
    bar = tune.melody.meter.bar_ticks // 12
    rows, seconds = slipped(song_rows(tune, 2, backing=False), bars * bar, beats), swaying(0.55, 0.02)
    lines = follow(tune, rows, seconds, bpm=109)
    assert share_near(seconds(np.arange(bar, bars * bar, bar)), lines) == 1
    assert share_near(seconds(np.arange((bars + 4) * bar, rows[-1, 0], bar) + beats), lines) > 0.9


def test_it_waits_for_a_player_who_lingers_before_each_bar_line():
    rows, beats = song_rows(HYMN, 2), np.arange(200)

    def seconds(at):
        return np.interp(at, beats, 1.3 + 0.8 * beats + 0.14 * (beats // 4))

    assert share_near(seconds(np.arange(24, rows[-1, 0], 4)), follow(HYMN, rows, seconds, bpm=72)) > 0.8


def test_a_tap_is_a_downbeat_at_once_and_is_not_overruled():
    rows, seconds = song_rows(HYMN), swaying(0.6, 0.02)
    lines = follow(HYMN, rows, seconds, [(seconds(13) - 0.03, Command("tap"))], bpm=100)
    assert share_near(seconds(np.arange(0, 13, 4)), lines) == 1
    assert share_near(seconds(np.arange(13, 60, 4)), lines) == 1


def test_more_taps_count_on_from_the_first():
    rows, seconds = song_rows(HYMN), swaying(0.6, 0)
    taps = [(seconds(beat), Command("tap")) for beat in (14, 15, 16)]
    assert share_near(seconds(np.arange(18, 50, 4)), follow(HYMN, rows, seconds, taps, bpm=100)) == 1
