import numpy as np
import pytest
from support import folk

from livestyle.errors import LivestyleError
from livestyle.models.edit import Edits, fit_edits
from livestyle.music.key import SCALES

NAMES = ("major", "minor", "major pentatonic")
STYLES = folk.mixture(*(folk.torus(name, count=30) for name in NAMES))
EDITS = fit_edits(STYLES, STYLES)


def favourites(source, target, degrees):
    """The target degree that the functions and the target's own frequencies favour for each source degree."""
    scores = EDITS.between(source, target).log_ratios(degrees) + np.log(STYLES.components[target].degrees)
    return scores.argmax(axis=1).tolist()


def test_a_style_maps_to_itself():
    assert favourites(0, 0, SCALES["major"]) == list(SCALES["major"])


def test_major_maps_to_minor_degree_for_degree():
    assert favourites(0, 1, SCALES["major"]) == list(SCALES["minor"])
    assert favourites(1, 0, SCALES["minor"]) == list(SCALES["major"])


def test_a_pentatonic_target_keeps_the_degrees_that_it_has():
    pentatonic = list(SCALES["major pentatonic"])
    assert favourites(0, 2, pentatonic) == pentatonic
    assert set(favourites(0, 2, SCALES["major"])) == set(pentatonic)


def test_the_shared_functions_predict_both_styles_better_than_their_scales_do():
    model = EDITS.between(0, 1)
    for torus, emissions in zip(
        STYLES.components, (model.source_emissions, model.target_emissions), strict=False
    ):
        wanted = torus.degrees[:, None] * torus.pitch_transition
        fitted = emissions.T @ (model.stationary[:, None] * model.transition) @ emissions
        scale_only = np.outer(torus.degrees, torus.degrees)
        assert np.sum(wanted * np.log(wanted / fitted)) < 0.5 * np.sum(wanted * np.log(wanted / scale_only))


def test_log_ratios_are_ratios_to_the_target_degrees_own_chances():
    model = EDITS.between(0, 1)
    ratios = np.exp(model.log_ratios([0, 6, 11, 1]))
    np.testing.assert_allclose(ratios @ (model.stationary @ model.target_emissions), 1, rtol=1e-5)
    assert model.log_ratios([]).shape == (0, 12)


def test_the_heat_map_gives_the_source_degree_for_each_target_degree():
    heat = EDITS.between(0, 1).heat_map()
    np.testing.assert_allclose(heat.sum(axis=1), 1)
    assert heat[list(SCALES["minor"])].argmax(axis=1).tolist() == list(SCALES["major"])


def test_edits_survive_storing_and_must_fit_the_mixtures():
    again = Edits.from_arrays(EDITS.to_arrays(), 3, 3)
    np.testing.assert_allclose(again.between(2, 1).heat_map(), EDITS.between(2, 1).heat_map(), rtol=1e-5)
    with pytest.raises(LivestyleError):
        Edits.from_arrays(EDITS.to_arrays(), 3, 4)
