import numpy as np
import pytest
from support.midi_files import SCALE, line, melody_rows, meta, midi_file, notes, on_grid, saved, signature

from livestyle.errors import LivestyleError
from livestyle.files.song.reading import read_tunes
from livestyle.files.song.song import Reading
from livestyle.music.meter import Meter
from livestyle.music.tunes import HYMN, JIG, REEL, TUNES

# Amazing Grace, from its pickup.
OPENING = [62, 67, 71, 67, 71, 69]
LILT = [1, 2, 0.5, 0.5, 2, 1]
GRACE = line(
    [*OPENING, 67, 64, 62, *OPENING, 74, 71, 74, 71, 67, 71, 69, 67, 64, 62, *OPENING, 67],
    [*LILT, 2, 1, 2, *LILT, 5] * 2,
)


@pytest.fixture
def read(tmp_path):
    def read(*tracks, **reading):
        book = read_tunes(saved(tmp_path / "a.mid", midi_file(*tracks)), Reading(**reading))
        return book.tunes[0].melodies(), " ".join(book.remarks())

    return read


def played(rows, error_quarters=0.04):
    errors = np.random.default_rng(0).normal(0, error_quarters, len(rows))
    return [(p, max(onset + error, 0), 0.8 * n) for (p, onset, n), error in zip(rows, errors, strict=True)]


def test_melodies_are_cut_at_meter_changes(read):
    meters = signature(3, 4) + signature(3, 4, 3) + signature(6, 8, 6)
    (first, second), _ = read(meters + notes(line(SCALE)))
    assert (first.meter, first.onset_ticks.tolist()) == (Meter(3, 4), [0, 12, 24, 36, 48, 60])
    assert (second.meter, on_grid(second)) == (Meter(6, 8), [(71, 0), (72, 8)])


@pytest.mark.parametrize("first", [(1, 4), (4, 4)])
def test_a_short_first_bar_is_a_pickup(read, first):
    (melody,), _ = read(signature(*first) + signature(4, 4, 1) + notes(line(SCALE)))
    assert (melody.meter, melody.onset_ticks[:2].tolist()) == (Meter(), [36, 48])


def test_a_bar_split_by_a_repeat_sign_is_one_bar(read):
    meters = signature(4, 4) + signature(3, 4, 4) + signature(1, 4, 7) + signature(4, 4, 8)
    (melody,), _ = read(meters + notes(line(SCALE * 2)))
    assert melody.onset_ticks.tolist() == list(range(0, 192, 12))


def test_a_pickup_at_the_start_is_found_and_reported(read):
    (melody,), remarks = read(signature(3, 4) + notes(GRACE))
    assert melody.onset_ticks[:2].tolist() == [24, 36]
    assert "moved" in remarks
    assert "--pickup 1;" in remarks


def test_stressed_downbeats_show_a_pickup(read):
    rows = [(pitch, onset, n, 105 if onset % 4 == 1 else 80) for pitch, onset, n in line(SCALE * 8, 0.5)]
    assert read(notes(rows))[0][0].onset_ticks[0] == 36


@pytest.mark.parametrize(("beats", "first_tick"), [(0, 0), (0.5, 30), (0.333, 32)])
def test_the_user_has_the_last_word_on_a_pickup(read, beats, first_tick):
    (melody,), remarks = read(signature(3, 4) + notes(GRACE), pickup=beats)
    assert (melody.onset_ticks[0], remarks) == (first_tick, "")


def test_a_pickup_of_0_keeps_the_bar_lines_of_a_file_that_opens_with_a_rest(read):
    (melody,), _ = read(notes(line(SCALE, start=3)), pickup=0)
    assert melody.onset_ticks[0] == 36


@pytest.mark.parametrize("name", TUNES)
@pytest.mark.parametrize("touch", [list, played])
def test_true_bar_lines_stay_and_playing_is_quantised(read, name, touch):
    tune = TUNES[name].melody
    (melody,), remarks = read(
        signature(tune.meter.numerator, tune.meter.denominator) + notes(touch(melody_rows(tune)))
    )
    assert len(set(on_grid(melody)) & set(on_grid(tune))) >= 0.95 * len(tune)
    assert melody.metrical
    assert not remarks


def test_the_meter_can_be_given(read):
    assert (
        read(notes(melody_rows(JIG.melody)), meter=Meter(6, 8))[0][0].onset_ticks.tolist()
        == JIG.melody.onset_ticks.tolist()
    )


def at_tempo(rows, bpm):
    """In real time, in a file that says 120, from one second in."""
    return [(pitch, 2 + onset * 120 / bpm, length * 120 / bpm) for pitch, onset, length in rows]


def test_the_tempo_of_a_take_with_no_click_can_be_given(read):
    take = notes(at_tempo(played(melody_rows(REEL.melody), 0.01), 97))
    (melody,), remarks = read(take, bpm=97)
    assert (melody.metrical, on_grid(melody), remarks) == (True, on_grid(REEL.melody), "")
    (melody,), remarks = read(take, pickup=0)
    assert not melody.metrical
    assert "mean nothing" in remarks


def test_the_restyled_track_of_a_take_does_not_vouch_for_its_bar_lines(read):
    free = meta("track_name", name="Played") + notes(at_tempo(melody_rows(REEL.melody), 93))
    _, remarks = read(free, meta("track_name", name="Restyled") + notes(melody_rows(REEL.melody)))
    assert "no click" in remarks


def test_fast_runs_played_in_time_keep_their_bar_lines(read):
    (melody,), _ = read(notes(played(line(SCALE * 100, 0.25), 0.075)))
    assert melody.metrical


def test_the_tempo_of_a_take_too_short_to_judge_can_be_given(read):
    (melody,), _ = read(notes(at_tempo(melody_rows(HYMN.melody)[:15], 97)), bpm=97)
    assert on_grid(melody) == on_grid(HYMN.melody)[:15]


@pytest.mark.parametrize(
    "layout",
    ["seconds,is_downbeat\n{}", "\ufeffSeconds;Downbeat\r\n{}\r\n", "# tapped\n{}"],
    ids=["plain", "spreadsheet", "numbered"],
)
@pytest.mark.parametrize("tune", [HYMN.melody, JIG.melody], ids=["4/4", "6/8"])
def test_a_beat_file_gives_the_bar_lines(read, tmp_path, layout, tune):
    def seconds(beat):
        return 1 + 0.6 * beat + 0.002 * beat**2

    beat, count = tune.meter.beat_quarters, tune.meter.bar_ticks // 12
    rows = [(p, 2 * seconds(onset / beat), length / 2) for p, onset, length in melody_rows(tune)]
    lines = [f"{seconds(n):.4f},{int(n % count == 0)}" for n in range(16 * count)]
    if ";" in layout:
        lines = [text.replace(",", ";").replace(".", ",") + "\r" for text in lines]
    elif "#" in layout:
        lines = [f"{seconds(n)}\t{n % count + 1}" for n in range(16 * count)]
    beats = saved(tmp_path / "beats.csv", layout.format("\n".join(lines)))
    (melody,), _ = read(signature(tune.meter.numerator, tune.meter.denominator) + notes(rows), beats=beats)
    assert (melody.meter, on_grid(melody)) == (tune.meter, on_grid(tune))


def test_beats_may_start_with_a_pickup_and_change_meter(read, tmp_path):
    marks = [0, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0]
    beats = saved(tmp_path / "b.csv", "".join(f"{n / 2},{mark}\n" for n, mark in enumerate(marks)))
    melodies, _ = read(notes(line([60] * 12)), beats=beats)
    assert [(str(m.meter), len(m), m.onset_ticks[0]) for m in melodies] == [
        ("3/4", 7, 24),
        ("2/4", 2, 0),
        ("3/4", 3, 0),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1\n", "fewer than two"),
        ("1,1\nx,0\n", "line 2"),
        ("1,1\n2,0\n2,0", "line 3"),
        ("1,1\nnan,0", "line 2"),
    ],
)
def test_a_bad_beat_file_is_named_with_its_line(read, tmp_path, text, cause):
    with pytest.raises(LivestyleError, match=rf"b\.csv: .*{cause}"):
        read(notes(line(SCALE)), beats=saved(tmp_path / "b.csv", text))
