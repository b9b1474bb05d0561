from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from livestyle.detect.detector import Detector, detect_style, nearest_styles
from livestyle.files.config.presets import load_candidates, load_general, load_preset
from livestyle.models.generation import generate
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar, Melody
from livestyle.music.tunes import JIG, REEL


@pytest.fixture(scope="module")
def field():
    return load_candidates(["chorale", "gregorian", "jazz", "jig", "pop", "reel"])


@pytest.fixture(scope="module")
def general():
    return load_general()


def hear(detector, *melodies):
    bars = [bar for melody in melodies for bar in melody.bars()]
    return [detector.hear(bar._replace(number=number)) for number, bar in enumerate(bars)]


def random_notes(seed):
    random = np.random.default_rng(seed)
    gaps = random.choice([3, 6, 12], 64)
    return Melody(random.integers(48, 85, 64), gaps.cumsum() - gaps, gaps, Meter())


def test_traditional_tunes_are_named(field, general):
    for tune, style in ((JIG, "jig"), (REEL, "reel")):
        for belief in (
            detect_style(tune.melody, field, general),
            hear(Detector(field, general), tune.melody)[-1],
        ):
            assert (belief.label, belief.verdict) == (style, "sure")
            assert list(belief.scores) == [preset.name for preset in field]
            assert 0.7 < belief.scores[style] <= sum(belief.scores.values()) <= 1


def test_the_label_follows_a_change_and_does_not_flutter(field, general):
    labels = [belief.label for belief in hear(Detector(field, general), REEL.melody, JIG.melody, REEL.melody)]
    assert (labels[15], labels[18], labels[34]) == ("reel", "jig", "reel")
    assert sum(before != after for before, after in pairwise(labels[3:])) == 2


def test_it_works_from_mid_tune_and_after_a_jump(field, general):
    detector, bars = Detector(field, general), JIG.melody.bars()
    assert [detector.hear(bars[number]) for number in (9, 10, 2, 3, 15)][-1].label == "jig"


@pytest.mark.parametrize("seed", range(3))
def test_random_notes_are_none_of_these(general, seed):
    field, melody = load_candidates(), random_notes(seed)
    for belief in (
        detect_style(melody, field, general),
        hear(Detector(field, general), REEL.melody, melody)[-1],
    ):
        assert (belief.label, belief.verdict) == (None, "none of these")


def test_so_is_music_in_a_style_that_is_no_candidate(general):
    assert (
        detect_style(generate(load_preset("chorale")), load_candidates(["jig", "reel"]), general).label
        is None
    )


def test_it_is_not_sure_of_two_notes_nor_between_twins(field, general):
    two = Melody(np.array([60, 62]), np.array([0, 6]), np.array([6, 6]), Meter())
    assert detect_style(two, field, general).verdict == "not sure"
    assert hear(Detector(field, general), two)[-1].verdict == "not sure"
    twins = [load_preset("jig"), replace(load_preset("jig"), name="twin")]
    assert detect_style(JIG.melody, twins, general).verdict == "not sure"
    assert hear(Detector(twins, general), JIG.melody)[-1][:2] == ("jig", "not sure")


def test_a_pause_keeps_the_label_and_a_long_silence_clears_it(field, general):
    detector = Detector(field, general)
    hear(detector, JIG.melody)
    labels = [detector.hear(Bar(number, Meter(6, 8), 0.04, (), ())).label for number in range(16, 26)]
    assert labels == ["jig"] * 7 + [None] * 3


def test_rhythm_is_ignored_where_bar_lines_mean_nothing(field, general):
    untimed = replace(JIG.melody, metrical=False)
    stretched = replace(untimed, onset_ticks=untimed.onset_ticks * 5)
    assert detect_style(untimed, field, general) == detect_style(stretched, field, general)


def test_a_hornpipe_is_nearest_to_a_reel(field):
    assert nearest_styles(load_preset("hornpipe"), field)[0][0] == "reel"
