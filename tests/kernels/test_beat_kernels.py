import numpy as np
import pytest
from support.playing import performed, song_rows, swaying

from livestyle.beats.network import BEAT_SECONDS
from livestyle.beats.reader import hear
from livestyle.beats.search import NO_READINGS
from livestyle.beats.signs import Count, Playing
from livestyle.beats.timing import MANNERS, RULES, TEMPO, TIME, readings_at
from livestyle.kernels.beat_filter import Filter
from livestyle.kernels.beat_search import Search
from livestyle.kernels.lstm import run_lstm, step_lstm
from livestyle.kernels.onsets import describe, figures, group
from livestyle.music.tunes import MINUET

NOTES = performed(song_rows(MINUET), swaying(0.5))[:, :4].copy()
PEDALS = np.array([[2.0, 3.1], [3.3, 7.0], [9.0, 9.5]])


def test_the_lstm_follows_its_equations():
    random = np.random.default_rng(0)
    gates, weights = (random.normal(0, 2, (n, 32)).astype(np.float32) for n in (6, 8))
    output, cells, wanted = np.zeros(8), np.zeros(8), []
    for row in gates:
        sums = (row + output @ weights).reshape(4, 8)
        take, keep, _, show = 1 / (1 + np.exp(-sums))
        cells = keep * cells + take * np.tanh(sums[2])
        wanted.append(output := show * np.tanh(cells))
    assert run_lstm(gates, weights, np.zeros((2, 8), np.float32)) == pytest.approx(np.array(wanted), abs=2e-3)


def test_many_memories_take_one_step_as_each_would_alone():
    random = np.random.default_rng(0)
    gates, weights = (random.normal(0, 1, (n, 32)).astype(np.float32) for n in (3, 8))
    memories = random.normal(0, 1, (3, 2, 8)).astype(np.float32)
    together = step_lstm(gates + memories[:, 0] @ weights, memories)
    for row, memory, found in zip(gates, memories, together, strict=True):
        run_lstm(row[None], weights, memory)
        assert found == pytest.approx(memory, abs=1e-4)


def test_the_live_signs_use_nothing_that_comes_later():
    firsts, whole, sources = hear(Playing(NOTES, PEDALS), Count(3, False))
    for onset in range(len(firsts) - 1):
        notes, now = NOTES[: firsts[onset + 1]].copy(), NOTES[firsts[onset], 0]
        notes[notes[:, 1] > now, 1] = np.inf
        pedals = np.where(now < PEDALS, np.inf, PEDALS)[PEDALS[:, 0] <= now]
        so_far = hear(Playing(notes, pedals), Count(3, False), last_only=True)
        assert so_far.signs.tolist() == [whole[onset].tolist()]
        assert so_far.sources.tolist() == [sources[onset].tolist()]


def test_a_repeat_is_traced_to_its_source_even_in_another_key():
    tops = np.random.default_rng(0).integers(60, 84, 40).astype(float)
    _, sources = figures(0.3 * np.arange(60), np.concatenate([tops, tops[5:25] + 30]))
    assert sources[48:].tolist() == [[source, source] for source in range(13, 25)]


def filtered(times, gap_ticks):
    """The live filter's readings after onsets that are told to be so many ticks apart."""
    gaps = np.full((1, 12, 25), 1e-6, np.float32)
    gaps[..., gap_ticks] = 1
    live, readings = Filter(MANNERS, RULES, 3), readings_at(0, [0], [0.6], 0.03)
    readings["shares"][:, 0] = 1
    for seconds in times:
        readings = live.advance(readings, seconds, gaps, 0.6)
        readings["chance"] /= readings["chance"].sum()
    return readings


def test_the_live_filter_counts_the_beats_of_a_bar_and_learns_their_tempo():
    readings = filtered(0.31 * np.arange(1, 42), 6)
    assert (readings[0]["tick"], readings[0]["shares"][:3].argmax()) == (6, 20 % 3)
    assert 12 * readings[0]["state"][TEMPO] == pytest.approx(0.62, abs=2e-3)
    assert set(readings["tick"]) == set(range(12))


def test_the_live_filter_takes_a_breath_for_no_change_of_tempo():
    best = filtered([*(0.3 * np.arange(1, 20)), 6.25, 6.55], 6)[0]
    assert (best["tick"], best["state"][TIME]) == (6, pytest.approx(6.55, abs=0.01))
    assert 12 * best["state"][TEMPO] == pytest.approx(0.6, abs=5e-3)


def test_a_chord_does_not_grow_by_a_chain_of_close_notes():
    assert group(np.array([0, 0.03, 0.06, 0.09, 0.5]), 0.04).tolist() == [0, 2, 4]


def test_the_search_learns_the_tempo_of_onsets_that_are_told_to_be_beats():
    search, readings = Search([(0.01, 0.01, 0.01, 0)], BEAT_SECONDS, 32, 20, 5, 20), NO_READINGS
    places, gaps = (np.where(np.arange(n) == at, 0, -9).astype(np.float32) for n, at in ((12, 0), (25, 12)))
    for beat in range(12):
        readings = search.advance(readings, 0.613 * beat, places, gaps, np.zeros(25, np.float32))
    assert (readings[0]["tick"], 12 * readings[0]["tick_seconds"]) == (132, pytest.approx(0.613, abs=1e-3))


def test_the_kernels_refuse_what_they_could_not_index():
    with pytest.raises(ValueError, match="firsts"):
        describe(NOTES, np.array([0, len(NOTES)], np.int64), PEDALS)
    with pytest.raises(ValueError, match="pitch"):
        describe(NOTES * (1, 1, 9, 1), np.array([0], np.int64), PEDALS)
    with pytest.raises(ValueError, match="columns"):
        run_lstm(*(np.zeros(shape, np.float32) for shape in ((1, 8), (4, 16), (2, 4))))
    with pytest.raises(ValueError, match="four gates"):
        step_lstm(np.zeros((1, 8), np.float32), np.zeros((1, 2, 4), np.float32))
    with pytest.raises(ValueError, match="a pitch for each time"):
        figures(np.zeros(3), np.zeros(2))
    with pytest.raises(ValueError, match="memory"):
        Filter(MANNERS, RULES, 4).advance(
            readings_at(0, [0], [1], 0.1), 1, np.zeros((0, 12, 25), np.float32), 1
        )
    with pytest.raises(ValueError, match="each place"):
        Search([(1, 1, 1, 0)], BEAT_SECONDS, 8, 1, 1, 1).advance(
            NO_READINGS, 0, *np.zeros((3, 2), np.float32)
        )
