import pickle

import numpy as np
import pytest

from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_preset
from livestyle.models import coding
from livestyle.models.automata import StyleAutomata
from livestyle.models.sdfa import END
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody


@pytest.fixture(scope="module")
def jig():
    return load_preset("jig").model.automata


def test_a_melody_is_coded_as_in_the_paper():
    melody = Melody(np.array([60, 62, 61, 100]), np.array([0, 12, 18, 123]), np.array([1, 1, 1, 24]), Meter())
    string = coding.encode(melody)
    assert (string[0], string[-1]) == (coding.START, END)
    assert coding.INTERVALS[string[2:-1:2] - coding.FIRST_INTERVAL].tolist() == [2, -1, 13]
    assert coding.GAP_TICKS[string[1::2] - coding.FIRST_GAP].tolist() == [12, 6, 105 - 5 * 12, 24]


def test_automata_survive_storage(jig):
    stored = StyleAutomata.from_arrays(pickle.loads(pickle.dumps(jig)).to_arrays())
    assert np.array_equal(stored.sdfa.log_probabilities, jig.sdfa.log_probabilities)
    assert np.array_equal(stored.context_costs, jig.context_costs)
    for read, written in zip(stored.feature_sdfas, jig.feature_sdfas, strict=True):
        assert all(np.array_equal(table, vars(written)[name]) for name, table in vars(read).items())
    assert (stored.alpha, stored.held_out_bits, stored.setting.meter) == (
        jig.alpha,
        jig.held_out_bits,
        Meter(6, 8),
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda a: a.ravel()[:0],
        lambda a: a + np.int64(2**40),
        lambda a: -1 - a.astype(float),
        lambda a: a * np.nan,
    ],
)
def test_damage_to_any_table_is_refused(jig, damage):
    arrays = jig.to_arrays()
    for name in arrays:
        with pytest.raises(LivestyleError):
            StyleAutomata.from_arrays({**arrays, name: np.asarray(damage(arrays[name]))})
        with pytest.raises(LivestyleError):
            StyleAutomata.from_arrays({other: arrays[other] for other in arrays if other != name})


def test_a_blend_lies_between_its_parts(jig):
    chorale = load_preset("chorale").model.automata
    blend = StyleAutomata.blend([(jig, 2), (chorale, 1)])
    for own, other in ((jig, chorale), (chorale, jig)):
        strings = own.sample()
        assert own.sdfa.perplexity(strings) < blend.sdfa.perplexity(strings) < other.sdfa.perplexity(strings)


def test_a_jigs_commonest_figures_run_in_threes(jig):
    figures = jig.commonest_figures(5)
    assert [figure.gap_ticks for figure in figures] == [(4, 4, 4)] * 5
    assert 0.1 > figures[0].share >= figures[-1].share > 0
