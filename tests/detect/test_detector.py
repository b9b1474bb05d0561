from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from livestyle.detect import detector as detector_module
from livestyle.detect.detector import Detector, detect_style, nearest_styles
from livestyle.detect.field import Field
from livestyle.files.config.presets import load_candidates, load_general, load_preset
from livestyle.kernels.note_features import RHYTHM_FEATURES
from livestyle.models.automata import TERM_FEATURES
from livestyle.models.generation import generate
from livestyle.models.note_features import note_rows
from livestyle.models.style import StyleModel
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


def scripted(monkeypatch, general, *shares):
    """Return the beliefs of a detector whose probabilities for jig and reel are these, a pair a bar."""
    script = iter(shares)
    monkeypatch.setattr(
        Field, "update", lambda *_: np.array([*(pair := next(script)), 0.999 - sum(pair), 0.001])
    )
    detector = Detector(load_candidates(["jig", "reel"]), general)
    return [detector.hear(bar)[:2] for bar in JIG.melody.bars()[: len(shares)]]


def test_a_label_gives_way_only_to_one_twice_as_likely(monkeypatch, general):
    beliefs = scripted(monkeypatch, general, (0.35, 0.33), (0.5, 0.4), (0.35, 0.6), (0.3, 0.65))
    assert [label for label, _ in beliefs] == [None, "jig", "jig", "reel"]


def test_sure_begins_at_70_percent_and_lasts_down_to_50(monkeypatch, general):
    beliefs = scripted(monkeypatch, general, (0.65, 0.3), (0.75, 0.2), (0.55, 0.4), (0.45, 0.5), (0.65, 0.3))
    assert [verdict == "sure" for _, verdict in beliefs] == [False, True, True, False, False]


def test_old_evidence_fades_while_the_notes_say_nothing(monkeypatch, field, general):
    detector = Detector(field, general)
    hear(detector, JIG.melody)
    monkeypatch.setattr(Field, "hear", lambda self, _: np.zeros((2, len(self.prior))))
    monkeypatch.setattr(detector_module, "_CHANGE", 0)
    assert hear(detector, *[JIG.melody] * 4)[-1].scores["jig"] == pytest.approx(1 / 6.2, abs=0.01)


def test_the_bar_after_a_jump_is_not_joined_to_the_one_before(field, general):
    def after(number, semitones):
        detector = Detector(field, general)
        detector.hear(REEL.melody.bars()[0])
        moved = replace(REEL.melody, pitches=REEL.melody.pitches + semitones)
        return detector.hear(moved.bars()[1]._replace(number=number))

    assert after(40, 0) == after(40, 13)
    assert after(1, 0) != after(1, 13)


def test_a_key_that_is_still_down_at_the_bar_line_is_no_rest(field, general):
    bars = REEL.melody.bars()[:3]
    held = [bar._replace(notes=(*bar.notes[:-1], bar.notes[-1]._replace(end_ticks=None))) for bar in bars]
    assert [*map(Detector(field, general).hear, held)] == [*map(Detector(field, general).hear, bars)]


def test_a_tune_played_many_times_over_is_hardly_more_evidence(general):
    candidates = load_candidates(["reel", "hornpipe"])

    def log_odds(times):
        scores = detect_style([REEL.melody] * times, candidates, general).scores
        return np.log(scores["reel"] / scores["hornpipe"])

    assert 1 < log_odds(10) / log_odds(1) < 1.2


def test_random_pitches_are_none_of_these_even_in_a_styles_own_rhythm(field, general):
    for seed in range(5):
        rows = note_rows(JIG.melody)[:32]
        rows[:, 0] = np.random.default_rng(seed).choice([60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79], 32)
        assert detect_style(Melody(*rows.T[:3], JIG.melody.meter), field, general).label is None


@pytest.mark.parametrize("part", ["feature_sdfas", "context_costs"])
def test_the_sdfas_and_the_context_models_each_count_and_the_sdfas_count_for_more(general, part):
    reel, chorale = load_candidates(["reel", "chorale"])
    half = replace(reel.model.automata, **{part: getattr(chorale.model.automata, part)})
    mixed = replace(reel, name="mixed", model=StyleModel.from_parts(automata=half))
    scores = detect_style(REEL.melody, [reel, mixed, chorale], general).scores
    share = np.log(scores["reel"] / scores["mixed"]) / np.log(scores["reel"] / scores["chorale"])
    assert share > (0.5 if part == "feature_sdfas" else 0.1)


def test_rhythm_alone_never_puts_a_style_ahead_of_random_notes(general):
    weights = general.background.weights * np.isin(TERM_FEATURES, RHYTHM_FEATURES)
    by_rhythm = Field(load_candidates(["jig", "reel"]), replace(general.background, weights=weights))
    jig, reel, _, noise = by_rhythm.hear(note_rows(JIG.melody))[0]
    assert jig > reel
    assert noise == pytest.approx(jig, abs=1)
