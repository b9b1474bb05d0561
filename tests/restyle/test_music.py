"""What a musician expects of a restyled tune, through the whole engine."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import livestyle
from livestyle import make_melody, restyle_melody
from livestyle.files.config.presets import list_presets, load_general
from livestyle.kernels.search import Memory
from livestyle.music.key import SCALES
from livestyle.music.tunes import HYMN, JIG, MINOR, REEL, TUNES
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Source

METHODS = ["m1", "m2", "m3", "elastic"]
RISE = [(60, 1), (62, 1), (64, 1), (65, 1)]
STYLES = [info.name for info in list_presets() if info.bundled]


def style(name, **choices):
    preset = livestyle.load_style(name)
    return replace(preset, choices=replace(preset.choices, **choices))


def notes(melody, bar=None):
    bars, ticks = np.divmod(melody.onset_ticks, melody.meter.bar_ticks)
    rows = zip(bars.tolist(), ticks.tolist(), melody.pitches.tolist(), strict=True)
    return list(rows) if bar is None else [row[1:] for row in rows if row[0] == bar]


def sounds_at(melody, tick):
    return ((melody.onset_ticks <= tick) & (tick < melody.onset_ticks + melody.length_ticks)).any()


def kept_share(source, result):
    return np.mean([note in notes(result) for note in notes(source)])


def degrees(melody, tonic):
    return set(((melody.pitches - tonic) % 12).tolist())


@pytest.mark.parametrize("method", ["m2", "m3", "elastic"])  # M1 knows no keys
@pytest.mark.parametrize("name", ["jazz", "jig", "japanese"])
def test_transposing_the_input_transposes_the_output(method, name):
    result = restyle_melody(MINOR.melody, name, method=method)
    for semitones in (-7, 1, 6):
        moved = restyle_melody(
            replace(MINOR.melody, pitches=MINOR.melody.pitches + semitones), name, method=method
        )
        assert notes(moved) == [(bar, tick, pitch + semitones) for bar, tick, pitch in notes(result)]


@pytest.mark.parametrize("method", METHODS[:3])
def test_the_papers_methods_keep_each_bars_count_of_notes(method):
    result = restyle_melody(REEL.melody, "jig", method=method)
    assert result.bar_numbers().tolist() == REEL.melody.bar_numbers().tolist()
    assert notes(result) != notes(REEL.melody)


@pytest.mark.parametrize(("tune", "name"), [(HYMN, "jig"), (HYMN, "reel"), (JIG, "reel"), (REEL, "jig")])
def test_the_result_is_heard_as_its_style(tune, name):
    result = restyle_melody(tune.melody, name)
    assert livestyle.detect_style(result, among=["jig", "reel", "chorale", "pop"]).label == name


def test_notes_are_added_and_merged():
    assert len(restyle_melody(HYMN.melody, "jig")) > 2 * len(HYMN.melody)
    assert len(restyle_melody(REEL.melody, "chorale")) < 0.75 * len(REEL.melody)


def test_a_seed_gives_one_result_and_another_gives_another():
    first, again, other = (notes(restyle_melody(HYMN.melody, "jazz", seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_less_is_kept_as_the_amount_rises():
    kept = [
        np.mean(
            [
                kept_share(t.melody, restyle_melody(t.melody, n, amount=amount))
                for t in (HYMN, REEL)
                for n in ("pop", "jazz")
            ]
        )
        for amount in (0.05, 0.5, 1, 2)
    ]
    assert kept[0] > 0.99
    assert kept == sorted(kept, reverse=True)
    assert kept[-1] < 0.7


def test_pitch_rhythm_and_density_can_be_held_apart():
    source = REEL.melody
    same_count = restyle_melody(source, style("jig", density=0))
    assert len(same_count) == len(source)
    assert notes(same_count) != notes(source)
    only_rhythm = restyle_melody(source, style("jig", density=0, pitch=0))
    assert only_rhythm.pitches.tolist() == source.pitches.tolist()
    only_pitch = restyle_melody(source, style("enka-scale", density=0, rhythm=0))
    assert only_pitch.onset_ticks.tolist() == source.onset_ticks.tolist()
    assert only_pitch.pitches.tolist() != source.pitches.tolist()


@pytest.mark.parametrize("name", ["jig", "reel", "pop", "chorale", "gregorian", "japanese"])
def test_the_players_key_is_kept(name):
    result = restyle_melody(HYMN.melody, name)
    assert np.isin((result.pitches - HYMN.key.tonic) % 12, SCALES["major"]).mean() > 0.97


def test_jazz_resolves_each_chromatic_note_by_a_semitone():
    pitches = restyle_melody(HYMN.melody, "jazz", key="D").pitches
    foreign = np.flatnonzero(~np.isin((pitches - 2) % 12, SCALES["major"]))
    assert len(foreign) > 2
    assert set(abs(pitches[foreign + 1] - pitches[foreign]).tolist()) == {1}


@pytest.mark.parametrize("method", ["m3", "elastic"])
def test_a_preset_can_ask_for_a_mode_or_a_scale(method):
    minor = restyle_melody(HYMN.melody, style("classical", mode="minor"), method=method, key="D")
    thirds = ((minor.pitches - 2) % 12).tolist()
    assert thirds.count(3) > 4 * thirds.count(4)
    assert minor.pitches[-1] % 12 == 2
    five = restyle_melody(
        HYMN.melody, style("reel", scale=SCALES["major pentatonic"]), method=method, key="D"
    )
    assert degrees(five, 2) <= set(SCALES["major pentatonic"])


@pytest.mark.parametrize("name", ["jig", "pop", "jazz", "classical"])
def test_a_repeated_bar_comes_back_repeated(name):
    result = restyle_melody(HYMN.melody, name)
    for first, again in [(1, 5), (2, 6), (1, 13)]:
        # The end of a bar may lead to another note than it did before.
        a, b = ([note for note in notes(result, bar) if note[0] < 24] for bar in (first, again))
        assert a == b
    assert notes(result, 1) == notes(result, 13)


@pytest.mark.parametrize("name", STYLES)
def test_phrases_end_on_their_own_note_and_rests_stay_empty(name):
    phrase = [(67, 1), (69, 1), (71, 1), (72, 1), (74, 1), (71, 1), (69, 1), (71, 1), (67, 2), (None, 2)]
    result = restyle_melody(make_melody(phrase * 3), name, key="G")
    for start in (0, 144, 288):
        sounding = (result.onset_ticks < start + 138) & (
            result.onset_ticks + result.length_ticks > start + 121
        )
        assert not sounding.any()
        assert result.pitches[result.onset_ticks < start + 120][-1] == 67


@pytest.mark.parametrize("name", ["reel", "scarlatti", "blues", "jazz"])
def test_a_tune_opens_on_its_own_note(name):
    twinkle = make_melody([(pitch, 1) for pitch in (60, 60, 67, 67, 69, 69, 67, 67)])
    assert {restyle_melody(twinkle, name, seed=seed).pitches[0] for seed in range(4)} == {60}


def test_long_notes_come_to_rest_on_their_own_pitch():
    rests = []
    for name, tune in product(["gregorian", "hornpipe", "reel", "chorale", "lied", "pop"], TUNES.values()):
        source, result = tune.melody, restyle_melody(tune.melody, name)
        ends = (source.onset_ticks + source.length_ticks)[long := source.length_ticks >= 24]
        rests += list(result.pitches[result.onset_ticks.searchsorted(ends - 6) - 1] == source.pitches[long])
    assert np.mean(rests) > 0.88


@pytest.mark.parametrize("name", STYLES)
def test_a_lone_note_is_answered(name):
    assert len(restyle_melody(make_melody([(74, 0.25)]), name))
    assert len(restyle_melody(make_melody([(None, 3.5), (53, 2)]), name, amount=2))


@pytest.mark.parametrize(
    ("notes", "tick"),
    [
        ([(72, 1), (74, 0.5), (72, 0.25), (69, 0.25), (69, 2)], 42),
        ([*RISE, (60, 1), (62, 1), (63, 1), (61, 0.5), (59, 0.5), (59, 4)], 126),
    ],
)
def test_a_long_note_still_sounds_when_it_is_merged_with_the_one_before(notes, tick):
    for name, seed in product(["jazz", "pop"], range(8)):
        assert sounds_at(restyle_melody(make_melody(notes), name, seed=seed), tick)


@pytest.mark.parametrize("name", ["jig", "pop", "ragtime", "gregorian"])
def test_the_rest_after_a_long_tie_stays_empty(name):
    result = restyle_melody(make_melody([*RISE, (67, 3), (65, 3.25), (None, 1.75), *RISE]), name)
    assert sounds_at(result, 120)
    assert not sounds_at(result, 134)


@pytest.mark.parametrize("meter", ["3/4", "3/8", "9/8", "5/4", "7/8", "2/2", "12/8", "1/4", "13/16", "8/1"])
@pytest.mark.parametrize("name", ["jig", "jazz", "chorale", "gregorian"])
def test_any_meter_goes_with_any_style(meter, name):
    source = make_melody([(pitch, 1) for pitch in HYMN.melody.pitches.tolist()[:32]], meter)
    result = restyle_melody(source, name)
    under = source.pitches[
        np.maximum(np.searchsorted(source.onset_ticks, result.onset_ticks, "right") - 1, 0)
    ]
    assert abs(result.pitches - under).mean() < 2
    assert len(result) >= 16
    assert result.onset_ticks[-1] <= source.onset_ticks[-1] + 12


def test_a_style_without_a_pulse_has_no_favourite_place():
    language = Source.of(load_general(), None).language(Target(livestyle.load_style("gregorian")))
    chances = set()
    for first in range(0, 36, 5):
        memory = Memory(language)
        memory.hear(0, 60, first)
        chances.add(memory.log_chances(12, 62, first + 12))
    assert len(chances) == 1


def test_a_syncopated_style_anticipates_the_bar_line_and_a_square_one_does_not():
    def ties(name):
        results = (restyle_melody(tune.melody, name) for tune in TUNES.values())
        return sum(
            (r.onset_ticks % r.meter.bar_ticks + r.length_ticks > r.meter.bar_ticks + 2).sum()
            for r in results
        )

    assert min(ties("pop"), ties("jazz")) > ties("reel") == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("pitches", [(0, 1, 2, 0), (127, 126, 125, 127), (0, 127, 0, 127)])
def test_the_ends_of_the_keyboard_stay_on_it(method, pitches):
    result = restyle_melody(
        make_melody([(pitch, 1) for pitch in pitches * 4]), "jazz", method=method, amount=2
    )
    assert 0 <= result.pitches.min() <= result.pitches.max() <= 127


@pytest.mark.parametrize("name", ["jig", "pop", "jazz", "classical"])
def test_with_no_delay_a_long_held_key_gives_figures(name):
    held = make_melody([*RISE, (72, 12)])
    result = restyle_melody(held, name, key="C", delay="0")
    assert len(set(result.pitches[result.onset_ticks > 72].tolist())) >= 3
