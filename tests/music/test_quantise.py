import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_general
from livestyle.music.meter import Meter
from livestyle.music.notes import Note
from livestyle.music.quantise import Quantiser, RhythmPrior, quantise_line

TICK_SECONDS = 1 / 24  # 120 bpm
METERS = st.sampled_from(["4/4", "3/4", "2/2", "6/8", "3/8", "7/8", "5/4", "9/8", "1/32"]).map(Meter.parse)
FEELS = {
    "sixteenths": [0, 3, 6, 9],
    "triplets": [0, 4, 8],
    "swing": [0, 8],
    "dotted": [0, 9],
    "eighths": [0, 6],
}


@pytest.fixture(scope="module")
def prior():
    return load_general().rhythm_prior


def notes(onsets):
    return [Note(60, 80, float(onset), None, source) for source, onset in enumerate(onsets)]


def read(quantiser, onsets, number=0, meter=None, tick_seconds=TICK_SECONDS):
    return list(quantiser.bar(number, meter or Meter(), tick_seconds, notes(onsets)).grid_ticks)


def bar_of(feel):
    return [12 * beat + tick for beat in range(4) for tick in FEELS[feel]]


@given(METERS, st.lists(st.sets(st.integers(0, 59)), min_size=1, max_size=4), st.floats(0.01, 0.2))
def test_exact_input_stays_exact_however_odd(prior, meter, bars, tick_seconds):
    quantiser = Quantiser(prior)
    for number, bar in enumerate(bars):
        ticks = sorted(tick for tick in bar if tick < meter.bar_ticks)
        assert read(quantiser, ticks, number, meter, tick_seconds) == ticks


@given(
    METERS, st.lists(st.lists(st.floats(-3, 70), max_size=120).map(sorted), max_size=4), st.floats(0.001, 2)
)
def test_any_onsets_get_ticks_in_order_and_in_the_bar(prior, meter, bars, tick_seconds):
    quantiser = Quantiser(prior)
    for number, onsets in enumerate(bars):
        ticks = read(quantiser, onsets, number, meter, tick_seconds)
        assert len(ticks) == len(onsets)
        assert ticks == sorted(ticks)
        assert all(0 <= tick < meter.bar_ticks for tick in ticks)


@pytest.mark.parametrize("feel", FEELS)
@pytest.mark.parametrize("lag_ticks", [0, 0.7])
def test_twenty_milliseconds_of_error_leave_each_feel_as_it_is(prior, feel, lag_ticks):
    random, quantiser, written = np.random.default_rng(1), Quantiser(prior), np.array(bar_of(feel))
    played = [np.sort(written + random.normal(lag_ticks, 0.48, len(written))) for _ in range(24)]
    found = np.array([read(quantiser, onsets, number) for number, onsets in enumerate(played)])
    assert np.mean(np.rint(played) == written) < 0.8
    assert np.mean(found == written) > 0.95


@pytest.mark.parametrize(("feel", "tick"), [("swing", 8), ("dotted", 9)])
def test_a_doubtful_note_goes_with_the_players_habit(prior, feel, tick):
    random, quantiser = np.random.default_rng(0), Quantiser(prior)
    for number in range(6):
        read(quantiser, bar_of(feel) + random.normal(0, 0.3, 8), number)
    assert read(quantiser, [0.1, 8.5, 11.8], 6) == [0, tick, 12]


@pytest.mark.parametrize(("first", "then"), [("dotted", "swing"), ("eighths", "swing"), ("swing", "dotted")])
def test_a_change_of_feel_is_followed(prior, first, then):
    random, quantiser = np.random.default_rng(0), Quantiser(prior)
    feels = [first] * 8 + [then] * 8
    found = [read(quantiser, bar_of(feel) + random.normal(0, 0.48, 8), n) for n, feel in enumerate(feels)]
    assert found[12:] == [bar_of(then)] * 4


def test_two_ticks_late_is_a_slip_when_fast_and_meant_when_slow(prior):
    onsets = [0.3, 5.6, 12.4, 19.9, 23.6, 30.3]
    assert read(Quantiser(prior), onsets, tick_seconds=0.025)[3] == 18
    assert read(Quantiser(prior), onsets, tick_seconds=0.12)[3] == 20


def test_a_rushed_downbeat_is_the_downbeat(prior):
    assert read(Quantiser(prior), [-0.6, 12.1, 23.8]) == [0, 12, 24]
    assert read(Quantiser(prior), [-1.0, 12, 24]) == [0, 12, 24]


@pytest.mark.parametrize("grace", [22.6, 23.0, 23.4])
def test_a_grace_note_shares_the_tick_of_its_main_note(prior, grace):
    bar = Quantiser(prior).bar(0, Meter(), TICK_SECONDS, notes([0.2, 11.7, grace, 24.2, 36.3]))
    assert bar.grid_ticks == (0, 12, 24, 24, 36)
    assert bar.main_notes() == [0, 1, 3, 4]


def test_a_peek_is_a_reading_that_leaves_no_trace(prior):
    random, peeking, plain = np.random.default_rng(2), Quantiser(prior), Quantiser(prior)
    for number in range(12):
        onsets = np.sort(random.uniform(0, 46, 9))
        peeking.copy().bar(number, Meter(), TICK_SECONDS, notes(bar_of("triplets")))
        peeked = peeking.copy().bar(number, Meter(), TICK_SECONDS, notes(onsets))
        assert list(peeked.grid_ticks) == read(peeking, onsets, number) == read(plain, onsets, number)


@pytest.mark.parametrize(("meter", "gap"), [("4/4", 3), ("6/8", 4), ("7/8", 6), ("3/4", 6)])
@pytest.mark.parametrize("trained", [True, False])
def test_a_whole_line(prior, meter, gap, trained):
    written = np.arange(200) * gap
    played = np.sort(written + np.random.default_rng(3).normal(0, 0.4, 200))
    found = quantise_line(
        prior if trained else RhythmPrior.untrained(), Meter.parse(meter), TICK_SECONDS, played
    )
    assert np.mean(found == written) > 0.98


def test_a_written_line_keeps_a_note_just_before_the_bar_line(prior):
    assert quantise_line(prior, Meter(), TICK_SECONDS, [0, 13.4, 24, 47, 48]).tolist() == [0, 13, 24, 47, 48]
    assert quantise_line(prior, Meter(), TICK_SECONDS, []).tolist() == []


def test_the_prior_is_a_distribution_and_survives_storage(prior):
    assert np.allclose(prior.steps.sum(axis=2), 1)
    stored = RhythmPrior.from_arrays(pickle.loads(pickle.dumps(prior)).to_arrays())
    assert np.allclose(stored.steps, prior.steps)


@pytest.mark.parametrize(
    "damage", [lambda a: a[:3], lambda a: a * np.nan, lambda a: -a, lambda a: a.astype(str)]
)
def test_a_damaged_prior_is_refused(prior, damage):
    arrays = prior.to_arrays()
    with pytest.raises(LivestyleError, match="steps"):
        RhythmPrior.from_arrays({**arrays, "steps": damage(arrays["steps"])})
