import pickle

import numpy as np
import pytest

from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_general, load_preset
from livestyle.models.describe import syncopation
from livestyle.models.style import MAJOR, MINOR, General, StyleModel
from livestyle.music.key import SCALES


def model(style):
    return load_preset(style).model


def gap_share(torus, gap):
    return torus.places @ torus.gap_transition[:, gap - 1]


def test_the_general_model_is_major_then_minor():
    components = load_general().prepare().mixture.components
    assert components[MAJOR].scale == SCALES["major"]
    assert components[MINOR].minor and not components[MAJOR].minor


def test_a_prepared_model_can_be_handed_to_another_process():
    for original in (model("jig"), StyleModel.blend([(model("jig"), 1), (model("reel"), 1)])):
        copy = pickle.loads(pickle.dumps(original.prepare()))
        assert set(StyleModel.PARTS) <= set(vars(copy))
        np.testing.assert_array_equal(copy.plain.log_transition(), original.plain.log_transition())


def test_a_damaged_part_names_its_file_and_spares_the_rest():
    damaged = StyleModel(dict(model("jig").arrays) | {"plain.cells": np.array([-1])}, origin="jig.npz")
    assert len(damaged.mixture) == len(model("jig").mixture)
    with pytest.raises(LivestyleError, match=r"^jig\.npz: .*cells"):
        damaged.prepare()


def test_a_style_is_no_general_model():
    with pytest.raises(LivestyleError, match="one major and one minor"):
        General(model("classical").arrays).prepare()


def test_a_blend_follows_its_weights_whatever_the_sizes_of_the_corpora():
    def triplet_share(weight):
        blend = StyleModel.blend([(model("jig"), weight), (model("ragtime"), 10 - weight)])
        return gap_share(blend.mixture.components[0], 4)

    whole = gap_share(model("jig").mixture.components[0], 4)
    for weight in (0, 2, 5, 8, 10):
        assert triplet_share(weight) == pytest.approx(whole * weight / 10, abs=0.05)


def test_chant_blends_with_metrical_styles_either_way_round():
    mostly_chant = StyleModel.blend([(model("gregorian"), 2), (model("jig"), 1)]).prepare()
    mostly_jig = StyleModel.blend([(model("gregorian"), 1), (model("jig"), 2)]).prepare()
    assert mostly_jig.mixture.metrical and not mostly_chant.mixture.metrical
    assert gap_share(mostly_chant.plain, 4) > 0.2 and gap_share(mostly_jig.plain, 6) > 0.2


@pytest.mark.parametrize("weights", [(0, 0), (2, -1)])
def test_a_blend_needs_real_weights(weights):
    with pytest.raises(LivestyleError, match="weight"):
        StyleModel.blend([(model("jig"), weight) for weight in weights])


def test_the_bundled_styles_show_the_papers_findings():
    assert {torus.minor for torus in model("classical").mixture.components} == {False, True}
    assert syncopation(model("pop").plain) > 3 * syncopation(model("classical").plain)
