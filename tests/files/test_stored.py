"""A preset saved by an earlier release must go on working. Never retrain the files in tests/stored."""

from pathlib import Path

import numpy as np

import livestyle
from livestyle.music.tunes import HYMN

STORED = Path(__file__).parents[1] / "stored"


def test_a_preset_of_format_1_opens_whole_and_plays_as_it_was_trained():
    """It learned five made-up pentatonic tunes in triplets."""
    preset = livestyle.load_style(STORED / "format-1.yaml")
    preset.model.prepare()
    result = livestyle.restyle_melody(HYMN.melody, preset)
    assert np.mean(result.onset_ticks % 4 == 0) > 0.95
    assert np.mean(np.isin((result.pitches - HYMN.key.tonic) % 12, (0, 2, 4, 7, 9))) > 0.95
    assert livestyle.detect_style(result, among=[preset, "chorale"]).scores["chorale"] < 0.1
