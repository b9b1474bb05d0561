import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.kernels.note_features import FEATURES, PITCH_FEATURES, describe
from livestyle.models.note_features import FEATURE_NUMBERS


def rows(pitches, gaps=12, lengths=12):
    onsets = np.cumsum(np.broadcast_to(gaps, len(pitches))) - np.ravel(gaps)[0]
    columns = [pitches, onsets, np.broadcast_to(lengths, len(pitches)), onsets % 48]
    return np.column_stack(columns).astype(np.int64)


def feature(name, notes):
    return describe(notes, 0, True)[:, 0, FEATURE_NUMBERS[name]].tolist()


@given(st.lists(st.tuples(st.integers(0, 127), st.integers(1, 99), st.integers(1, 99)), min_size=1))
def test_values_stay_in_range_and_lags_are_the_notes_before(notes):
    described = describe(rows(*np.array(notes).T), 0, True)
    assert (described <= list(FEATURES.values())).all()
    assert np.array_equal(described[1:, 1:], described[:-1, :-1])
    assert not described[0, 1:].any()


def test_only_pitch_is_described_where_bar_lines_mean_nothing():
    last = describe(rows([60, 62, 65, 64] * 4), 0, False)[-1, 0]
    assert [name for name, value in zip(FEATURES, last, strict=True) if value] == list(PITCH_FEATURES)


def test_a_repeated_bar_is_an_echo_and_a_sequence_is_another():
    assert feature("bar echo", rows([60, 62, 65, 64] * 3)) == [0] * 5 + [9] * 7
    sequence = rows([60, 62, 65, 64, 62, 64, 67, 66])
    assert feature("bar echo", sequence)[5:] == [8] * 3
    assert feature("bar motion", sequence) == [0] * 4 + [6] * 4


@pytest.mark.parametrize(
    ("pitches", "flats", "sharps"),
    [([62, 64, 67, 69, 60], 0, 4), ([60, 62, 67, 69, 64], 4, 0), ([60, 64, 65, 67, 69, 71, 62], 3, 3)],
)
def test_the_reach_in_fifths_tells_the_scale_and_the_notes_place_in_it(pitches, flats, sharps):
    assert (feature("flats", rows(pitches))[-1], feature("sharps", rows(pitches))[-1]) == (
        1 + flats,
        1 + sharps,
    )


def test_silence_is_a_rest_only_from_a_player_who_holds_notes():
    assert feature("rest", rows([60] * 6, lengths=[12, 12, 12, 4, 12, 12])) == [0, 0, 1, 1, 3, 1]
    assert feature("rest", rows([60] * 6, lengths=4)) == [0] * 6
