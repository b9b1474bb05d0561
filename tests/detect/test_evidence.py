import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.detect.evidence import Ear
from livestyle.files.config.presets import load_candidates
from livestyle.models import coding, context_models
from livestyle.models.sdfa import CUT, joined
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody

NOTES = st.lists(
    st.tuples(st.integers(0, 127), st.integers(1, 14) | st.integers(1, 999)), min_size=1, max_size=90
)


@pytest.fixture(scope="module")
def styles():
    return [preset.model.automata for preset in load_candidates(["jig", "jazz"])]


def melody_of(notes):
    pitches, gaps = np.array(notes).T
    return Melody(pitches, gaps.cumsum(), np.roll(gaps, 2), Meter())


def described(view, melody):
    """The symbol that a view gives each note."""
    number = context_models.VIEWS.index(view)
    table = context_models.tables(np.arange(context_models.CELL_COUNT))[number]
    found = context_models.cells(context_models.note_rows(melody))[:, number]
    return np.where(found < 0, -1, (found - table.min()) % table.shape[-1]).tolist()


@given(NOTES)
def test_scores_are_sums_from_the_tables(styles, notes):
    melody = melody_of(notes)
    cells = context_models.cells(context_models.note_rows(melody))
    string = joined([[coding.START], coding.steps(melody.pitches, melody.onset_ticks), [CUT]])
    for style, heard in zip(styles, Ear(styles).hear(context_models.note_rows(melody)), strict=True):
        assert np.allclose(
            heard[:-1], -context_models.COST_NATS * (style.costs[cells] * (cells >= 0)).sum(axis=0)
        )
        assert heard[-1] == pytest.approx(
            style.sdfa.log_likelihood(string) - style.sdfa.log_probabilities[0, coding.START]
        )


@given(NOTES)
def test_each_cell_lies_in_its_own_views_table(notes):
    cells = context_models.cells(context_models.note_rows(melody_of(notes)))
    for found, table in zip(
        cells.T, context_models.tables(np.arange(context_models.CELL_COUNT)), strict=True
    ):
        assert all(cell == -1 or table.min() <= cell <= table.max() for cell in found)


@given(NOTES, st.integers(1, 40), st.integers(-24, 24))
def test_neither_slicing_nor_transposing_changes_anything(styles, notes, size, semitones):
    rows, ear = context_models.note_rows(melody_of(notes)), Ear(styles)
    moved = rows + np.array([semitones, 0, 0, 0])
    in_pieces = sum(ear.hear(moved[first : first + size]) for first in range(0, len(rows), size))
    assert np.allclose(in_pieces, Ear(styles).hear(rows))


def test_a_repeated_bar_is_an_echo():
    melody = Melody(np.array([60, 62, 65, 64] * 3), np.arange(12) * 12, np.full(12, 12), Meter())
    assert described("bar echo | bar echo', motion'", melody) == [-1] * 5 + [8] * 7


def test_silence_is_a_rest_only_from_a_player_who_holds_notes():
    def rests(lengths):
        return described(
            "rest | gap, strength'", Melody(np.full(6, 60), np.arange(6) * 12, np.array(lengths), Meter())
        )

    assert rests([12, 12, 12, 4, 12, 12]) == [-1, -1, 0, 0, 2, 0]
    assert rests([4] * 6) == [-1] * 6
