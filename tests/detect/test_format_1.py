"""Styles of format 1 have no Sdfas over features, and must still be detected beside those that do."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import folk

import livestyle
from livestyle.detect.detector import Detector, detect_style
from livestyle.files.config.presets import load_candidates, load_general
from livestyle.models import context_models
from livestyle.models.costs import COST_NATS, to_probabilities
from livestyle.models.generation import generate
from livestyle.music.tunes import JIG, REEL


@pytest.fixture(scope="module")
def stored():
    """It learned five made-up pentatonic tunes in triplets."""
    return livestyle.load_style(Path(__file__).parents[1] / "stored" / "format-1.yaml")


def test_the_tables_are_cut_from_the_right_places(stored):
    for table in context_models.tables(to_probabilities(stored.model.automata.context_costs)):
        assert np.allclose(table.sum(axis=-1), 1, atol=COST_NATS)


@pytest.mark.parametrize("seed", range(50, 54))
def test_it_is_named_beside_the_bundled_styles(stored, seed):
    field, melody = [*load_candidates(), stored], folk.tune(seed, "major pentatonic", folk.TRIPLETS)
    live = [*map(Detector(field, load_general()).hear, melody.bars())]
    for belief in (detect_style(melody, field, load_general()), live[-2]):
        assert belief[:2] == (stored.name, "sure")


def test_it_takes_no_other_styles_tunes_nor_random_notes(stored):
    bundled, general = load_candidates(), load_general()
    noise = replace(JIG.melody, pitches=np.random.default_rng(0).integers(48, 85, len(JIG.melody)))
    for melody in (JIG.melody, REEL.melody, noise, *(generate(preset) for preset in bundled)):
        assert detect_style(melody, [*bundled, stored], general).scores[stored.name] < 0.05
