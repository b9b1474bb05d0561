import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.detect.evidence import POOLED_SHARE, Ear
from livestyle.files.config.presets import load_candidates
from livestyle.kernels.note_features import describe
from livestyle.models import context_models
from livestyle.models.costs import COST_NATS
from livestyle.models.note_features import FEATURE_NUMBERS, note_rows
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


@given(NOTES)
def test_scores_are_what_a_plain_walk_through_the_tables_gives(styles, notes):
    rows = note_rows(melody_of(notes))
    described = describe(rows, 0, True)
    cells = context_models.cells(described)
    for style, heard in zip(styles, Ear(styles).hear(rows), strict=True):
        costs = list((style.context_costs[cells] * (cells >= 0)).sum(axis=0))
        for sdfa in style.feature_sdfas:
            state, sums = 0, dict.fromkeys(sdfa.alphabet, 0.0)
            for note in described[:, 0]:
                for name in sdfa.alphabet:
                    edge = state, note[FEATURE_NUMBERS[name]]
                    if edge[1]:
                        sums[name] += sdfa.costs[edge] - POOLED_SHARE * sdfa.pooled_costs[edge]
                    state = sdfa.destinations[edge]
            costs += sums.values()
        assert np.allclose(heard, -COST_NATS * np.array(costs, float))


@given(NOTES)
def test_a_cell_is_the_entry_for_the_notes_context_and_value(notes):
    described = describe(note_rows(melody_of(notes)), 0, True)
    tables = context_models.tables(np.arange(context_models.CELL_COUNT))
    for model, table, found in zip(
        context_models.CONTEXT_MODELS, tables, context_models.cells(described).T, strict=True
    ):
        terms = model.replace(" | ", ", ").split(", ")
        value, *context = (
            described[:, t.count("'"), FEATURE_NUMBERS[t.rstrip("'")]].astype(int) for t in terms
        )
        assert np.array_equal(found, np.where(value, table[(*context, value - 1)], -1))


@given(NOTES, st.integers(1, 40), st.integers(-24, 24))
def test_neither_slicing_nor_transposing_changes_anything(styles, notes, size, semitones):
    rows, ear = note_rows(melody_of(notes)), Ear(styles)
    moved = rows + np.array([semitones, 0, 0, 0])
    in_pieces = sum(ear.hear(moved[first : first + size]) for first in range(0, len(rows), size))
    assert np.allclose(in_pieces, Ear(styles).hear(rows))


@given(NOTES)
def test_a_restart_forgets_everything(styles, notes):
    rows, ear = note_rows(melody_of(notes)), Ear(styles)
    first = ear.hear(rows)
    ear.restart()
    assert np.array_equal(ear.hear(rows), first)
