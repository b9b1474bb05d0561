from dataclasses import replace

import numpy as np
import pytest

from livestyle.detect.detector import detect_style
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_candidates, load_general, load_preset
from livestyle.models.choices import Choices
from livestyle.models.generation import HIGHEST, LOWEST, generate
from livestyle.music.meter import Meter


def test_every_style_stays_in_range_and_fills_its_bars():
    for preset in load_candidates():
        melody = generate(preset, bars=100, seed=3)
        assert LOWEST <= melody.pitches.min() < melody.pitches.max() <= HIGHEST
        assert (np.diff(melody.onset_ticks) > 0).all()
        assert melody.onset_ticks[-1] + melody.length_ticks[-1] == 100 * melody.meter.bar_ticks


def test_what_a_style_makes_up_is_heard_as_that_style():
    field = load_candidates(["chorale", "gregorian", "jazz", "jig", "pop", "reel"])
    for preset in field:
        assert detect_style(generate(preset, bars=32), field, load_general()).label == preset.name


def test_the_seed_decides():
    first, again, other = (generate(load_preset("reel"), seed=seed).pitches.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_hymn_keeps_to_its_key_and_its_beats_in_any_meter():
    melody = generate(load_preset("chorale"), bars=100, meter=Meter(3, 4))
    assert np.isin(melody.pitches % 12, (0, 2, 4, 5, 7, 9, 11)).mean() > 0.95
    assert np.isin(np.arange(100) * 36, melody.onset_ticks).mean() > 0.8


def test_a_presets_scale_is_obeyed():
    preset = replace(load_preset("pop"), choices=Choices(mode="minor", scale=(0, 2, 3, 7, 8)))
    pitches = generate(preset, bars=50).pitches
    assert set((pitches - pitches[-1]) % 12) == {0, 2, 3, 7, 8}


@pytest.mark.parametrize("bars", [-1, 1, 10**9])
def test_an_impossible_length_is_refused(bars):
    with pytest.raises(LivestyleError, match="bars"):
        generate(load_preset("jig"), bars)
