import math
from dataclasses import replace

import numpy as np
import pytest
from support import folk

from livestyle.errors import LivestyleError
from livestyle.models.describe import scale_name
from livestyle.music.key import SCALES
from livestyle.training.general import pool_modes
from livestyle.training.mixture import learn_mixture
from livestyle.training.pulse import has_pulse

TWO_MODES = folk.tunes(30) + folk.tunes(20, "harmonic minor", first_seed=100)


@pytest.fixture(scope="module")
def two_modes():
    return learn_mixture(TWO_MODES, True)


def assert_same(ours, theirs, **tolerance):
    for name, table in ours.to_arrays().items():
        np.testing.assert_allclose(table, theirs.to_arrays()[name], **tolerance)


def test_major_and_minor_emerge_with_their_tonics_and_weights(two_modes):
    major, minor = two_modes.mixture.components
    assert (scale_name(major), scale_name(minor)) == ("major", "harmonic minor")
    assert (major.minor, minor.minor) == (False, True)
    assert major.weight == pytest.approx(0.6, abs=0.03)
    assert two_modes.held_out_tunes == 10 and 2 < two_modes.held_out_bits < 5


def test_two_rhythms_in_one_scale_make_two_components():
    learned = learn_mixture(folk.tunes(15) + folk.tunes(15, figures=folk.TRIPLETS, first_seed=50), True)
    assert learned.shape == (1, 2)
    assert sorted(torus.gap_transition[0].argmax() + 1 for torus in learned.mixture.components) == [4, 6]


def test_one_kind_of_tune_makes_one_component():
    assert len(learn_mixture(folk.tunes(40), True).mixture) == 1


def test_the_same_seed_gives_the_same_mixture(two_modes):
    assert_same(learn_mixture(TWO_MODES, True).mixture, two_modes.mixture, rtol=0)


def test_the_keys_that_tunes_are_written_in_make_no_difference(two_modes):
    moved = [folk.transposed(melody, 7 * number % 11) for number, melody in enumerate(TWO_MODES)]
    assert_same(learn_mixture(moved, True).mixture, two_modes.mixture, rtol=1e-3, atol=1e-4)


def test_a_change_of_mode_is_stored_between_the_true_tonics():
    def major_then_minor(seed):
        first, second = (
            folk.tune(seed, tonic=seed % 12),
            folk.tune(seed + 500, "harmonic minor", tonic=seed % 12 + 4),
        )
        return replace(
            first,
            pitches=np.append(first.pitches, second.pitches),
            onset_ticks=np.append(first.onset_ticks, second.onset_ticks + 16 * 48),
            length_ticks=np.append(first.length_ticks, second.length_ticks),
        )

    mixture = learn_mixture(
        TWO_MODES + list(map(major_then_minor, range(10))), True, components=(2, 1)
    ).mixture
    assert [torus.minor for torus in mixture.components] == [False, True]
    assert mixture.switches[0, 1].argmax() == 4


@pytest.mark.parametrize(("components", "count"), [(1, 1), (3, 3), ((2, 2), 4)])
def test_a_given_number_of_components_is_kept(components, count):
    assert len(learn_mixture(TWO_MODES[25:35], True, components=components).mixture) == count


@pytest.mark.parametrize("components", [0, 17, (0, 2), (5, 4)])
def test_an_impossible_number_of_components_is_refused(components):
    with pytest.raises(LivestyleError, match="1 to 16"):
        learn_mixture(TWO_MODES, True, components=components)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_tunes_in_different_keys_give_their_scale(count):
    learned = learn_mixture(folk.tunes(count, "major pentatonic"), True)
    (torus,) = learned.mixture.components
    assert torus.degrees[list(SCALES["major pentatonic"])].sum() > 0.93
    assert math.isnan(learned.held_out_bits) == (count < 4)


def test_a_base_fills_in_what_the_tunes_lack():
    few, base = (
        folk.tunes(2, "major pentatonic"),
        folk.mixture(folk.torus("minor"), folk.torus(figures=folk.TRIPLETS)),
    )
    alone, based = (learn_mixture(few, True, base=given).mixture.components[0] for given in (None, base))
    assert based.scale == SCALES["major"] and based.degrees[5] < base.components[1].degrees[5]
    assert based.gap_transition[0, 3] > 0.2 > 0.02 > alone.gap_transition[0, 3]


@pytest.mark.parametrize("figures", [folk.EVEN, folk.TRIPLETS, folk.SYNCOPATED, ((6, 6),)])
def test_metrical_tunes_have_a_pulse(figures):
    assert has_pulse(folk.tunes(5, figures=figures))


def test_chant_and_free_takes_have_none():
    assert not has_pulse([folk.chant(seed) for seed in range(8)])
    assert not has_pulse([replace(melody, metrical=False) for melody in folk.tunes(5)])


def test_a_free_take_among_metrical_tunes_teaches_its_pitches_alone():
    takes = [replace(melody, metrical=False) for melody in folk.tunes(6, figures=folk.TRIPLETS, first_seed=9)]
    (torus,) = learn_mixture(folk.tunes(3, "major pentatonic") + takes, True, components=1).mixture.components
    assert torus.scale == SCALES["major"]
    assert torus.places @ torus.gap_transition[:, 3] < 0.01


def test_the_general_mixture_hears_the_mode_in_the_pitches_not_the_rhythm():
    styles = [
        folk.mixture(folk.torus(), folk.torus("minor", count=2)),
        folk.mixture(folk.torus(figures=folk.SYNCOPATED, count=2), folk.torus("minor", folk.SYNCOPATED)),
    ]
    major, minor = pool_modes(styles).components
    assert (major.scale, minor.scale) == (SCALES["major"], SCALES["minor"])
    np.testing.assert_allclose(major.gap_transition, minor.gap_transition, atol=1e-3)
    with pytest.raises(LivestyleError, match="both major and minor"):
        pool_modes([folk.mixture(folk.torus())])
