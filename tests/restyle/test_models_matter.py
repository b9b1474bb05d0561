"""Each learned model is switched off in turn, and the music must get worse in that model's own way."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from support import folk

from livestyle.files.config.presets import load_general, load_preset
from livestyle.harmony.tracker import Tonality
from livestyle.kernels.search import Memory
from livestyle.models.choices import Choices
from livestyle.models.edit import fit_edits
from livestyle.models.language import Emphasis, Knowledge, compiled
from livestyle.models.phrase import symbols
from livestyle.models.preset import Preset
from livestyle.models.style import StyleModel
from livestyle.music.chords import Backing, Chord
from livestyle.music.key import SCALES, Key
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody, Note
from livestyle.restyle import tariff
from livestyle.restyle.elastic import ElasticSearch
from livestyle.restyle.line import GridNote, Step
from livestyle.restyle.safeguards import with_long_notes
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Source
from livestyle.training.network import Pass, padded

SOURCE = Source.of(load_general(), None)
HEARING = SOURCE.hearing(Tonality(Key(0), 1.0, frozenset(SCALES["major"])))
TUNES = [folk.tune(seed, bars=8) for seed in range(6)]


@contextmanager
def balance(**changes):
    usual = tariff.BALANCE
    emphasis = {name: changes.pop(name) for name in usual.emphasis._fields if name in changes}

    def use(new):
        tariff.BALANCE = new
        tariff.tariff.cache_clear()
        tariff.language.cache_clear()

    use(usual._replace(emphasis=usual.emphasis._replace(**emphasis), **changes))
    try:
        yield
    finally:
        use(usual)


def searched(tune, preset, chord=None, rubs=(), pedal=False):
    """The search alone, in C major and in bars of 4/4, with one chord sounding throughout."""
    preset = load_preset(preset) if isinstance(preset, str) else preset
    search, line = ElasticSearch(Target(preset), SOURCE), []
    backing = Backing(chord, chord.pitch_class_bits) if chord else Backing()
    rows = zip(tune.pitches.tolist(), tune.onset_ticks.tolist(), tune.length_ticks.tolist(), strict=True)
    played = [GridNote(p, t % 48, t, t + length, Note(p, 80, t, t + length, 0)) for p, t, length in rows]
    for start in range(0, played[-1].tick + 1, 24):
        ticks, bar = range(start, start + 48), start // 48 * 48
        heard = [note for note in played if note.tick < ticks.stop]
        places, flags = [tick % 48 for tick in ticks], [tick % 12 in rubs for tick in ticks]
        timing = start, start + 24, ticks.stop, [bar, bar + 48, bar + 96]
        span = Span(*timing, places, heard, HEARING, [backing] * 48, flags, [pedal] * 48, 1 / 24)
        steps = search.decode(span, line)
        assert steps == search.decode(span, line)
        due = [step for step in steps if step.tick < span.due_tick]
        search.commit(span, line, due)
        line = line + due
    return line


def lines(*arguments, **options):
    return [searched(tune, *arguments, **options) for tune in TUNES]


def share(found, test):
    return np.mean([test(step) for line in found for step in line])


def surprise(network, name):
    """The network's nats a note on the lines in a style."""
    columns = [np.array([(step.pitch, step.tick, 1) for step in line]).T for line in lines(name)]
    run = Pass(vars(network), padded([symbols(Melody(*c, Meter()), True) for c in columns]))
    return run.nats().sum() / run.real.sum()


def test_the_phrase_model_makes_the_line_fluent():
    network = load_preset("jig").model.phrase
    with balance(phrase=0):
        without = surprise(network, "jig")
    assert surprise(network, "jig") < without - 0.4


def test_the_mixture_brings_the_styles_scale():
    model = load_preset("reel").model
    five = folk.mixture(folk.torus("major pentatonic"))
    parts = StyleModel.from_parts(mixture=five, edits=fit_edits(SOURCE.mixture, five)).arrays
    preset = Preset("five", Choices(), StyleModel({**model.arrays, **parts}))

    def pentatonic():
        return share(lines(preset), lambda step: step.pitch % 12 in SCALES["major pentatonic"])

    with balance(torus=0):
        without = pentatonic()
    with balance(avoidance=0):
        as_fitted = pentatonic()
    assert pentatonic() > as_fitted + 0.02 > without + 0.06


def test_the_edit_rates_keep_the_played_notes_on_the_beat():
    def kept():
        return np.mean([share(lines(name), lambda step: step.match == step.tick) for name in ("jazz", "pop")])

    with balance(edits=0):
        without = kept()
    assert kept() > without + 0.03


def test_notes_keep_to_the_places_that_the_style_uses():
    late = [replace(tune, onset_ticks=tune.onset_ticks + 2) for tune in TUNES]

    def off_the_eighths():
        return share([searched(tune, "chorale") for tune in late], lambda step: step.tick % 6 > 0)

    with balance(rare_places=0):
        assert off_the_eighths() > 0.05
    assert off_the_eighths() < 0.01


def test_the_contrast_sets_the_line_apart_from_music_in_general():
    def odds():
        return surprise(load_general().phrase, "reel") - surprise(load_preset("reel").model.phrase, "reel")

    with balance(contrast=0):
        without = odds()
    assert odds() > without + 0.04


def test_a_hornpipe_swings_most_beats():
    beats = [
        [step.tick % 12 for step in beat]
        for line in lines("hornpipe")
        for _, beat in groupby(line, lambda step: step.tick // 12)
    ]
    assert np.mean([beat == [0, 8] for beat in beats]) > 0.5


@pytest.mark.parametrize("name", ["jazz", "blues"])
def test_a_style_whose_swing_was_written_evenly_is_played_in_triplets(name, monkeypatch):
    def in_triplets():
        with balance():
            return share(lines(name), lambda step: step.tick % 4 == 0)

    swung = in_triplets()
    monkeypatch.setattr(tariff, "_SWUNG_SHARE", 0)
    assert swung > in_triplets() + 0.1


@pytest.mark.parametrize("name", ["lied", "japanese"])
def test_the_pace_is_steady_from_one_half_bar_to_the_next(name):
    def spread():
        return np.concatenate([np.bincount([step.tick // 24 for step in line]) for line in lines(name)]).std()

    with balance(unsteady=0):
        without = spread()
    assert spread() < 0.8 * without


def test_the_short_term_model_brings_figures_back():
    half = [60, 64, 62, 65, 67, 69, 65, 62]
    again = Melody(np.array((half * 4)[:32]), np.arange(32) * 12, np.full(32, 12), Meter())

    def variety():
        """Of the answers to two bars that are played four times, the share of notes that differ."""
        found = [searched(again, name) for name in ("reel", "jig", "hornpipe", "pop", "classical")]
        return np.mean([len({(step.tick % 96, step.pitch) for step in line}) / len(line) for line in found])

    with balance(recalled_interval=0):
        without = variety()
    assert variety() < without


@pytest.mark.parametrize("name", ["jig", "classical"])
def test_new_notes_follow_the_chord_that_sounds(name):
    def on_chord(heard, judged):
        found = lines(name, heard)  # notes between the eighths are passing notes
        new = [[step for step in line if step.match is None and not step.tick % 6] for line in found]
        return share(new, lambda step: step.pitch % 12 in judged.pitch_classes)

    tonic, supertonic = Chord(0), Chord(2, "m")
    assert on_chord(tonic, tonic) > on_chord(supertonic, tonic) + 0.1
    assert on_chord(supertonic, supertonic) > on_chord(tonic, supertonic) + 0.1


def test_the_pedal_keeps_added_notes_on_the_chord():
    def smeared(pedal):
        found = lines("jazz", Chord(0), pedal=pedal)
        return share(found, lambda step: step.match is None and step.pitch % 12 not in (0, 4, 7))

    assert smeared(True) < 0.6 * smeared(False)


def test_notes_keep_off_ticks_that_rub():
    def rubbing(rubs):
        return share(lines("classical", rubs=rubs), lambda step: step.tick % 12 in (3, 9))

    assert rubbing((3, 9)) < rubbing(()) / 3


def test_a_held_tune_is_changed_in_every_bar():
    plain = replace(
        TUNES[0],
        pitches=np.resize([60, 62, 64, 65, 67, 65, 64, 62], 32),
        onset_ticks=np.arange(32) * 12,
        length_ticks=np.full(32, 12),
    )
    for name in ("jazz", "pop", "classical"):
        line = searched(plain, name)
        changed = {step.tick // 48 for step in line if step.match != step.tick}
        assert changed >= set(range(7))
        assert np.bincount([step.tick // 48 for step in line])[:7].max() <= 16


def test_a_strict_style_is_held_to_its_model_more_firmly_than_a_free_one():
    def firmness(name):
        """How far the search's score for one unlikely leap is from the fitted model's."""
        model, source = load_preset(name).model, Knowledge(SOURCE.phrase, SOURCE.mixture)
        fitted = compiled(Knowledge(model.phrase, model.mixture), model.experts, source, Emphasis())
        with balance(contrast=0, avoidance=0):
            memories = Memory(tariff.language(model, source)), Memory(fitted)
        for memory in memories:
            memory.hear(0, 60, 0)
        searched_score, fitted_score = (memory.log_chances(12, 69, 12)[2] for memory in memories)
        return searched_score / fitted_score

    assert firmness("jig") > 1.5 * firmness("jazz")


def test_a_long_note_is_not_left_silent_for_a_step_that_will_not_sound_in_it():
    def added(played, step, start):
        ticks = range(start, start + 24)
        timing = start, start + 6, ticks.stop, [0, 48, 96]
        notes = [GridNote(p, tick, tick, end, Note(p, 80, tick, end, 0)) for p, tick, end in played]
        span = Span(*timing, list(ticks), notes, HEARING, [], [], [], 1 / 24)
        return [
            each.tick
            for each in with_long_notes(span, [step], False, lambda note: note.pitch)
            if each != step
        ]

    assert added([(60, 0, 40)], Step(62, 15, 15, None), 9) == [9]  # that step is only a plan
    assert added([(60, 0, 2), (64, 10, 34)], Step(60, 6, 6, 0), 6) == [
        10
    ]  # that one ends as the short note did
