import pytest
from support import folk

from livestyle.models.describe import rhythm_words, scale_words
from livestyle.models.torus import Torus
from livestyle.training.corpus import Corpus


@pytest.mark.parametrize(
    ("scale", "words"),
    [
        ("major", "major (1 2 3 4 5 6 7)"),
        ("dorian", "dorian (1 2 b3 4 5 6 b7)"),
        ("minor pentatonic", "minor pentatonic (1 b3 4 5 b7)"),
    ],
)
def test_scales_are_named(scale, words):
    assert scale_words(folk.torus(scale)) == words


def test_another_mode_of_the_pentatonic_is_still_pentatonic():
    assert scale_words(Torus(folk.torus("major pentatonic").counts.transposed(5))) == "pentatonic (1 2 4 5 6)"


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        (((6, 6), (6, 6), (12,)), "eighths and quarters"),
        (((4, 4, 4),), "triplet eighths"),
        (((6, 12, 6),), "eighths and quarters, syncopated"),
    ],
)
def test_rhythms_are_named(figures, words):
    assert rhythm_words(folk.torus(figures=figures)) == words


def test_chant_has_no_pulse():
    counts = Corpus.of([folk.chant(0), folk.chant(1)], metrical=False).written_counts()
    assert rhythm_words(Torus(counts, metrical=False)).endswith("with no pulse")
