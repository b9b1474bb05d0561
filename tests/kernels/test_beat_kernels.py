import numpy as np
import pytest
from support.playing import performed, song_rows, swaying

from livestyle.beats.network import BEAT_SECONDS, load_network
from livestyle.beats.search import NO_READINGS
from livestyle.beats.signs import LIVE_SIGNS, Count, Playing, played_signs
from livestyle.kernels.beat_search import Search
from livestyle.kernels.lstm import run_lstm
from livestyle.kernels.onsets import describe, group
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


def test_the_live_signs_use_nothing_that_comes_later():
    firsts, whole = played_signs(Playing(NOTES, PEDALS), Count(3, False), 0.5)
    for onset in range(len(firsts) - 1):
        notes, now = NOTES[: firsts[onset + 1]].copy(), NOTES[firsts[onset], 0]
        notes[notes[:, 1] > now, 1] = np.inf
        pedals = np.where(now < PEDALS, np.inf, PEDALS)[PEDALS[:, 0] <= now]
        _, so_far = played_signs(Playing(notes, pedals), Count(3, False), 0.5)
        assert so_far[-1, :LIVE_SIGNS].tolist() == whole[onset, :LIVE_SIGNS].tolist()


def test_the_live_network_gives_the_same_one_onset_at_a_time():
    network, (_, signs) = load_network("played"), played_signs(Playing(NOTES), None, None)
    together, _ = network.live(signs, memory := network.blank_memory())
    for row, wanted in zip(signs, together, strict=True):
        outputs, memory = network.live(row[None], memory)
        assert outputs[0] == pytest.approx(wanted, abs=1e-3)


def test_a_chord_does_not_grow_by_a_chain_of_close_notes():
    assert group(np.array([0, 0.03, 0.06, 0.09, 0.5]), 0.04).tolist() == [0, 2, 4]


def test_the_search_learns_the_tempo_of_onsets_that_are_told_to_be_beats():
    search, readings = Search([(0.01, 0.01, 0.01, 0, -20)], BEAT_SECONDS, 32, 20, 5, 20), NO_READINGS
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
    with pytest.raises(ValueError, match="each place"):
        Search([(1, 1, 1, 0, 0)], BEAT_SECONDS, 8, 1, 1, 1).advance(
            NO_READINGS, 0, *np.zeros((3, 2), np.float32)
        )
