from dataclasses import replace

import numpy as np
import pytest
from support import folk

from livestyle.detect.detector import detect_style
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_candidates, load_general, load_preset
from livestyle.models import context_models
from livestyle.models.automata import Background
from livestyle.models.choices import Choices
from livestyle.models.costs import COST_NATS, to_probabilities
from livestyle.models.generation import generate
from livestyle.models.preset import Preset
from livestyle.models.style import General, StyleModel
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.music.quantise import RhythmPrior
from livestyle.training.automata import learn_automata, learn_background
from livestyle.training.rhythm_prior import learn_rhythm_prior


def learned(name, melodies, background=None, **options):
    automata = learn_automata(melodies, background or load_general().background, **options)
    return Preset(name, Choices(), StyleModel.from_parts(automata=automata))


def test_five_tunes_make_a_fair_candidate_beside_the_bundled_styles():
    field = [*load_candidates(), learned("mine", folk.tunes(5, "miyako-bushi", folk.SYNCOPATED))]
    for melody in folk.tunes(5, "miyako-bushi", folk.SYNCOPATED, first_seed=50):
        assert detect_style(melody, field, load_general()).label == "mine"
    assert detect_style(generate(load_preset("pop")), field, load_general()).label == "pop"


def test_every_state_of_every_automaton_sums_to_one():
    automata = learned("mine", folk.tunes(5)).model.automata
    tables = context_models.tables(automata.context_costs)
    tables += [costs[:, 1:] for a in automata.feature_sdfas for costs in (a.costs, a.pooled_costs)]
    for table in tables:
        assert np.allclose(to_probabilities(table).sum(axis=-1), 1, atol=COST_NATS)


def test_the_same_seed_gives_the_same_automata():
    first, again = (learned("mine", folk.tunes(6), seed=4).model.arrays for _ in range(2))
    assert all(np.array_equal(first[name], again[name]) for name in first)


def test_a_base_fills_in_what_the_tunes_leave_open():
    jig, few = load_preset("jig"), folk.tunes(2, bars=4)
    field = [learned("alone", few), learned("based", few, base=jig.model.automata)]
    scores = detect_style(generate(jig), field, load_general()).scores
    assert scores["based"] > 10 * scores["alone"]


def test_rhythm_is_not_learned_where_bar_lines_mean_nothing():
    melodies = [replace(melody, metrical=False) for melody in folk.tunes(4)]
    slower = [replace(melody, onset_ticks=melody.onset_ticks * 7) for melody in melodies]
    first, second = learned("a", melodies).model.arrays, learned("b", slower).model.arrays
    # The scale's degrees come from the key, which is heard from the notes' lengths too.
    assert all(np.array_equal(first[name], second[name]) for name in first if "degree" not in name)


@pytest.mark.parametrize("notes", [1, 2, 3, 7])
@pytest.mark.parametrize("count", [1, 3])
def test_the_shortest_tunes_still_give_automata_that_play(notes, count):
    melody = Melody(np.arange(notes) + 60, np.arange(notes) * 6, np.full(notes, 6), Meter())
    assert len(generate(learned("tiny", [melody] * count), bars=4)) > 1


def test_no_notes_are_refused():
    with pytest.raises(LivestyleError, match="no notes"):
        learned("empty", [])


def test_a_background_is_calibrated_on_the_styles_that_it_is_given():
    kinds = {
        "even": ("major", folk.EVEN),
        "lilting": ("major", folk.TRIPLETS),
        "sparse": ("minor pentatonic", folk.EVEN),
    }
    styles = {
        name: folk.tunes(8, *kind, first_seed=20 * i, bars=8) for i, (name, kind) in enumerate(kinds.items())
    }
    background = Background.from_arrays(learn_background(list(styles.values())).to_arrays())
    field = [learned(name, melodies, background) for name, melodies in styles.items()]
    for name, kind in kinds.items():
        belief = detect_style(folk.tune(99, *kind), field, General.from_parts(background=background))
        assert (belief.label, belief.verdict) == (name, "sure")


def test_the_rhythm_prior_learns_what_follows_what():
    prior = learn_rhythm_prior([folk.tunes(6, figures=((9, 3), (4, 4, 4)))])
    untrained = RhythmPrior.untrained()
    assert prior.steps[4, 4, 4] @ prior.shares[0] > 0.8 > untrained.steps[4, 4, 4] @ untrained.shares[0]
    assert learn_rhythm_prior([[]]) is untrained


def test_a_style_of_few_tunes_gets_an_allowance_against_rivals_but_not_against_none_of_these():
    mine = learned("mine", folk.tunes(5))
    plain = replace(
        mine, model=StyleModel.from_parts(automata=replace(mine.model.automata, allowance_nats=0.0))
    )
    melody, rival = folk.tune(50, bars=4), load_preset("lied")

    def scores(*field):
        return detect_style(melody, field, load_general()).scores

    helped, unhelped = scores(mine, rival), scores(plain, rival)
    assert helped["mine"] / helped["lied"] > 3 * unhelped["mine"] / unhelped["lied"]
    assert scores(mine) == pytest.approx(scores(plain))
    assert rival.model.automata.allowance_nats < 0.01
