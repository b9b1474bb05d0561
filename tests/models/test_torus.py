import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import folk

from livestyle.errors import LivestyleError
from livestyle.models.backoff import TORUS_NOTES
from livestyle.models.steps import NOWHERE, RESTART, Onset, melody_steps, onset_steps
from livestyle.models.torus import Mixture, Torus
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.training.corpus import Corpus

MAJOR = folk.torus(weight=0.7)
MINOR = folk.torus("minor", folk.TRIPLETS, weight=0.3)
FREE = Torus(
    Corpus.of([folk.chant(seed) for seed in range(4)], metrical=False).written_counts(), metrical=False
)
BOTH = folk.mixture(MAJOR, MINOR)


def bar_scores(mixture, notes, previous=None):
    return mixture.step_log_likelihoods(onset_steps(notes, previous)).sum(axis=0, dtype=np.float64)


def onsets(melody):
    return list(map(Onset, melody.pitches.tolist(), melody.places().tolist(), melody.onset_ticks.tolist()))


def test_a_gap_longer_than_the_circle_restarts():
    ticks = np.array([6, 54, 103, 104])
    melody = Melody(np.array([60, 62, 64, 77]), ticks, np.ones(4, np.int64), Meter())
    assert melody_steps(melody).tolist() == [
        [6, 0, RESTART, 0],
        [6, 0, 48, 2],
        [7, 4, RESTART, 4],
        [7, 4, 1, 5],
    ]
    assert set(melody_steps(replace(melody, metrical=False))[:, 0]) == {NOWHERE}


@pytest.mark.parametrize("meter", [Meter(), Meter(3, 4), Meter(6, 8)])
def test_steps_are_the_same_bar_by_bar_as_for_the_whole_tune(meter):
    melody = folk.tune(3, meter=meter)
    notes = onsets(melody)
    pieces = onset_steps(notes[:7]), onset_steps([], notes[6]), onset_steps(notes[7:], notes[6])
    np.testing.assert_array_equal(np.concatenate(pieces), melody_steps(melody))


@pytest.mark.parametrize("torus", [MAJOR, MINOR, FREE, folk.torus(count=1, bars=1)])
def test_every_distribution_sums_to_one_and_has_no_zero(torus):
    table = torus.log_transition()
    assert table.shape == (576, 576) and table.dtype == np.float32 and np.isfinite(table).all()
    np.testing.assert_allclose(np.exp(table).sum(axis=1), 1, rtol=1e-5)
    for chances in (np.exp(torus.log_initial), torus.pitch_transition, torus.gap_transition, torus.places):
        np.testing.assert_allclose(chances.sum(axis=-1), 1, rtol=1e-5)


def test_the_dense_table_is_the_counts_leaning_on_pitch_times_rhythm():
    steps = np.concatenate([melody_steps(folk.tune(seed)) for seed in range(12)]).tolist()
    seen = Counter(
        (12 * place + left, 12 * ((place + gap) % 48) + to) for place, left, gap, to in steps if gap
    )
    gaps = (np.arange(48) - np.arange(48)[:, None] - 1) % 48
    oracle = TORUS_NOTES * np.kron(np.take_along_axis(MAJOR.gap_transition, gaps, 1), MAJOR.pitch_transition)
    for cell, count in seen.items():
        oracle[cell] += count
    np.testing.assert_allclose(
        MAJOR.log_transition(), np.log(oracle / oracle.sum(axis=1)[:, None]), atol=1e-4
    )


@pytest.mark.parametrize("mixture", [BOTH, folk.mixture(FREE)])
def test_bar_likelihoods_agree_with_the_dense_table_in_every_key(mixture):
    notes = onsets(folk.tune(40, "dorian", folk.SYNCOPATED, tonic=2))[:20]
    found = bar_scores(mixture, notes)
    for component, torus in enumerate(mixture.components):
        table = torus.log_transition()
        for key in range(12):
            states = [12 * note.place + (note.pitch - key) % 12 for note in notes]
            oracle = torus.log_initial[states[0]] + table[states[:-1], states[1:]].sum()
            assert found[component, key] == pytest.approx(oracle, abs=1e-3)
    halves = bar_scores(mixture, notes[:9]) + bar_scores(mixture, notes[9:], notes[8])
    np.testing.assert_allclose(halves, found)
    assert not bar_scores(mixture, [], notes[0]).any()


def test_transposing_the_notes_transposes_the_key():
    melody = folk.tune(50)
    home = bar_scores(BOTH, onsets(melody))
    assert home.argmax() == 0
    np.testing.assert_array_equal(bar_scores(BOTH, onsets(folk.transposed(melody, 5))), np.roll(home, 5, 1))


def test_key_changes_depend_on_the_interval_alone():
    moves = BOTH.transition.reshape(2, 12, 2, 12)
    np.testing.assert_array_equal(np.roll(moves, (1, 1), (1, 3)), moves)
    assert moves[0, 2, 1, 11] == BOTH.switches[0, 1, 9]
    np.testing.assert_allclose(BOTH.transition.sum(axis=1), 1)
    assert BOTH.initial[:12].sum() == pytest.approx(0.7)


def test_a_waltz_knows_what_to_do_on_the_beat_that_it_never_had():
    waltz = folk.torus(figures=folk.TRIPLETS, meter=Meter(3, 4))
    assert not np.any(waltz.counts.cells // (48 * 144) == 24)
    assert waltz.gap_transition[24, [3, 7, 11]].sum() > 0.95
    assert waltz.places[24] > 10 * waltz.places[30]


def test_without_a_pulse_all_places_are_alike():
    table = FREE.log_transition().reshape(48, 12, 48, 12)
    np.testing.assert_array_equal(np.roll(table, (7, 7), (0, 2)), table)
    assert np.ptp(FREE.log_initial.reshape(48, 12), axis=0).max() == 0


@pytest.mark.parametrize(
    "copy", [lambda m: Mixture.from_arrays(m.to_arrays()), lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_mixture_survives_storing(copy):
    again = copy(BOTH)
    np.testing.assert_allclose(again.transition, BOTH.transition)
    np.testing.assert_array_equal(again.components[1].log_transition(), MINOR.log_transition())


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("cells", lambda cells: cells[::-1]),
        ("cells", lambda cells: cells + 10**6),
        ("cells", lambda cells: cells[1:]),
        ("sizes", lambda sizes: sizes + 1),
        ("counts", lambda counts: -counts),
        ("counts", lambda counts: counts * np.nan),
        ("starts", lambda starts: starts[:, :48]),
        ("weights", lambda weights: weights[:0]),
        ("switches", lambda switches: switches * 0),
    ],
)
def test_damaged_tables_are_refused(name, damage):
    arrays = BOTH.to_arrays()
    with pytest.raises(LivestyleError):
        Mixture.from_arrays(arrays | {name: damage(arrays[name])})


@pytest.mark.parametrize("step", [(49, 0, 1, 0), (-1, 0, 1, 0), (0, 12, 1, 0), (0, 0, 49, 0), (0, 0, 1, -1)])
def test_a_step_off_the_torus_is_refused(step):
    with pytest.raises(ValueError, match="off the torus"):
        BOTH.step_log_likelihoods(np.array([step], np.int32))
