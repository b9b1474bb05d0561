"""Bar lines that are kept, moved and found."""

import numpy as np
import pytest
from support.midi_files import midi_file, notes, signature
from support.playing import performed, share_near, song_rows, swaying

from livestyle.beats import signs
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import midi_bytes, parse_midi
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.rebar import rebarred
from livestyle.files.song.song import Reading, find_tune
from livestyle.music.meter import Meter
from livestyle.music.tunes import HYMN, JIG, MINUET, REEL, TUNES


def read(rows, meter=None, unit_quarters=1.0, **reading):
    """Rows as a file at 120 bpm is read. For rows in seconds, `unit_quarters` is 2."""
    tracks = [
        notes([(int(p), on * unit_quarters, (off - on) * unit_quarters, int(v)) for on, off, p, v, _ in part])
        for part in (rows[rows[:, 4] == track] for track in np.unique(rows[:, 4]))
    ]
    tracks[0] += signature(meter.numerator, meter.denominator) if meter else []
    return find_tune(parse_midi(midi_file(*tracks)), Reading(melody="1", **reading))


def later(rows, by):
    return rows + np.array([by, by, 0, 0, 0])


def beat_seconds(song):
    times_ns, downbeats, _ = song.beats()
    return np.array(times_ns) / 1e9, np.array(times_ns)[downbeats] / 1e9


def syncopated(rows):
    """With the melody an eighth early at each strong beat, but for every other downbeat."""
    rows, melody = rows.copy(), rows[:, 4] == 0
    early = (
        melody & (rows[:, 0] % 2 == 0) & (rows[:, 0] % 8 > 0) & ~np.isin(rows[:, 0] - 0.5, rows[melody, 0])
    )
    rows[early, 0] -= 0.5
    rows[melody & np.isin(rows[:, 1] - 0.5, rows[early, 0]), 1] -= 0.5
    return rows


@pytest.mark.parametrize("name", TUNES)
@pytest.mark.parametrize("backing", [False, True], ids=["alone", "accompanied"])
def test_right_excerpts_from_any_bar_stay_exactly_as_they_are(name, backing):
    meter, whole = TUNES[name].melody.meter, song_rows(TUNES[name], 2, backing=backing)
    for bar in range(0, 8, 1 + backing):
        start = bar * meter.bar_ticks / 12
        rows = later(whole[(whole[:, 0] >= start) & (whole[:, 0] < start + 32)], -start)
        rows = syncopated(rows) if bar % 3 == 1 and meter == Meter() else rows
        loose = performed(rows, lambda beats: beats, 0.04, seed=bar).clip(0)  # 20 ms at 120 bpm
        for song in (read(each, meter, meter.beat_quarters) for each in (rows, loose)):
            assert (song.lines.tempo is song.clock, song.lines.meters) == (True, [(0, meter)]), bar
            assert rebarred(song) is song.score


@pytest.mark.parametrize("beats", [0.09, 0.5, 1.37, 2.83])
def test_a_grid_that_is_offset_from_the_music_is_moved_and_keeps_its_tempo(beats):
    song = read(later(song_rows(HYMN, 3), beats), Meter())
    assert song.lines.tempo is song.clock
    assert song.lines.meters == [(pytest.approx(beats, abs=0.005), Meter())]
    assert song.melodies()[0].onset_ticks[: len(HYMN.melody)].tolist() == HYMN.melody.onset_ticks.tolist()
    assert sum("moved" in remark for remark in song.remarks) == 1


def test_a_players_steady_lag_is_no_fault_of_the_grid():
    song = read(performed(song_rows(HYMN, 2), lambda beats: beats + 0.08, 0.04), Meter())
    assert (song.lines.meters, song.placing) == ([(0, Meter())], "")


def test_an_odd_bar_does_not_spoil_the_rest_of_a_song():
    verses = song_rows(HYMN, 2)
    end = np.ceil(verses[-1, 1] / 4) * 4
    _, lines = beat_seconds(read(later(np.concatenate([verses, later(verses, end + 1)]), 0.4), Meter()))
    wanted = np.concatenate([np.arange(0, end, 4), np.arange(end + 1, 2 * end, 4)]) + 0.4
    assert share_near(wanted / 2, lines) > 0.9


@pytest.mark.parametrize("stated", [None, Meter(1, 4)], ids=["none", "1/4"])
def test_the_meter_of_a_file_that_states_none_is_found(stated):
    song = read(song_rows(MINUET, 2), stated)
    assert song.lines.meters == [(0, Meter(3, 4))]
    assert "3/4" in song.placing


@pytest.mark.parametrize(("tune", "bpm"), [(HYMN, 93), (MINUET, 131), (JIG, 104)], ids=["4/4", "3/4", "6/8"])
def test_the_beats_bars_and_meter_of_playing_with_no_click_are_found(tune, bpm):
    rows, seconds, meter = song_rows(tune, 2), swaying(60 / bpm), tune.melody.meter
    song = read(performed(rows, seconds), Meter(), 2)
    beats, lines = beat_seconds(song)
    wanted = seconds(np.arange(rows[-1, 0]))
    assert share_near(wanted, beats) > 0.95
    assert len(beats) < len(wanted) + 8
    assert share_near(wanted[:: meter.bar_ticks // 12], lines) > 0.9
    assert f"found: {meter} at about" in song.placing
    assert "unsure" not in song.placing


def test_a_long_performance_is_heard_in_blocks_with_no_seam(monkeypatch):
    rows, seconds = song_rows(HYMN, 3), swaying(0.64)
    monkeypatch.setattr(signs.Playing.blocks, "__defaults__", (70,))
    beats, _ = beat_seconds(read(performed(rows, seconds), Meter(), 2))
    assert share_near(seconds(np.arange(rows[-1, 0])), beats) > 0.95


def test_the_options_override_what_is_found():
    take = performed(song_rows(HYMN), swaying(0.64))
    assert {meter for _, meter in read(take, Meter(), 2, pickup=1).lines.meters} == {Meter()}
    assert read(take, Meter(), 2, pickup=1).melodies()[0].onset_ticks[0] == 36
    offset = later(song_rows(HYMN, 2), 1.37)
    assert read(offset, Meter(), pickup=0).lines.meters == [(0, Meter())]


@pytest.mark.parametrize("meter", [Meter(2, 4), Meter(5, 4)], ids=str)
def test_a_stated_meter_is_kept_when_the_beats_are_found(meter):
    assert read(performed(song_rows(HYMN), swaying(0.64)), meter, 2).lines.meters[0][1] == meter


def test_notes_with_no_beat_are_said_to_have_none_or_an_unsure_one():
    random = np.random.default_rng(1)
    onsets = np.cumsum(random.uniform(0.07, 0.9, 150))
    rows = np.column_stack([onsets, onsets + 0.06, random.integers(55, 80, 150), [80] * 150, [0] * 150])
    song = read(rows, Meter(), 2)
    assert "unsure" in song.placing or not song.metrical


def test_days_of_silence_are_refused_before_they_are_searched():
    rows = performed(song_rows(REEL, backing=False), swaying(0.64))
    rows[-1, :2] += 200_000
    with pytest.raises(LivestyleError, match="limit"):
        read(rows, Meter(), 2)


@pytest.mark.parametrize(
    ("rows", "unit_quarters"),
    [(later(song_rows(HYMN, 2), 1.37), 1), (performed(song_rows(MINUET, 2), swaying(0.47)), 2)],
    ids=["offset", "no click"],
)
def test_a_rebarred_score_sounds_the_same_and_has_the_true_bar_lines_as_its_own(rows, unit_quarters):
    def times(song):
        pulses = [pulse for each in find_instruments(song.score) for pulse in (*each.onsets, *each.ends)]
        return np.array([song.time_ns(pulse) for pulse in pulses]) / 1e9

    song = read(rows, Meter(), unit_quarters)
    again = find_tune(parse_midi(midi_bytes(rebarred(song))), Reading(melody="1"))
    assert (again.placing, again.lines.tempo is again.clock) == ("", True)
    assert abs(times(again) - times(song)).max() < 0.001
    lines = beat_seconds(song)[1]
    assert share_near(lines[lines > 0], beat_seconds(again)[1], 0.001) == 1


def test_a_short_clip_keeps_its_own_bar_lines_unless_others_are_sure():
    random = np.random.default_rng(2)
    onsets = np.cumsum(random.uniform(0.06, 0.25, 95))
    rows = np.column_stack([onsets, onsets + 0.05, random.integers(55, 80, 95), [80] * 95, [0] * 95])
    song = read(rows, Meter(), 2)
    assert (song.lines.tempo is song.clock, song.metrical) == (True, False)
