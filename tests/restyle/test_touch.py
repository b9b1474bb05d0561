"""Swing, accents and articulation: learned, set in a preset, and scaled by the amount."""

from dataclasses import replace

import numpy as np
import pytest
from support import folk

import livestyle
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_general
from livestyle.harmony.tracker import Tonality
from livestyle.music.chords import Backing
from livestyle.music.key import SCALES, Key
from livestyle.music.notes import Note
from livestyle.music.tunes import REEL
from livestyle.restyle.articulation import Articulator, Playing
from livestyle.restyle.line import GridNote
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target
from livestyle.restyle.touch import feel_of
from livestyle.restyle.transfer import Source
from livestyle.training.manner import learn_manner


def style(name, **choices):
    preset = livestyle.load_style(name)
    return replace(preset, choices=replace(preset.choices, **choices))


def eighths(preset, amount=1.0):
    """A bar of legato eighths in a crescendo, articulated with no note changed."""
    played = [GridNote(60, t, t, t + 6, Note(60, 50 + t, t, t + 6, t)) for t in range(0, 48, 6)]
    hearing = Source.of(load_general(), None).hearing(Tonality(Key(0), 1.0, frozenset(SCALES["major"])))
    span = Span(
        0, 48, 48, [0, 48], range(48), played, hearing, [Backing()] * 48, [False] * 48, [False] * 48, 1 / 24
    )
    articulator = Articulator(span, Playing.of(Target(preset, amount)))
    return articulator.notes(None, [note.unchanged() for note in played], [])[1]


def test_the_bundled_feels():
    kinds = {name: feel_of(style(name)).kind for name in ("jig", "jazz", "hornpipe", "reel", "lied")}
    assert kinds == {
        "jig": "triplets",
        "jazz": "swung",
        "hornpipe": "swung",
        "reel": "straight",
        "lied": "straight",
    }


@pytest.mark.parametrize("name", ["jazz", "hornpipe"])
def test_a_swung_style_plays_even_eighths_long_and_short(name):
    within = livestyle.restyle_melody(REEL.melody, name).onset_ticks % 12
    assert np.sum(within == 8) > 3 * np.sum(within == 6)


def test_a_presets_swing_moves_the_off_beat_and_fades_with_the_amount():
    swung = style("reel", swing=0.625)
    assert feel_of(swung) == ("swung", 7.5)
    assert [note.onset_ticks for note in eighths(swung)[:3]] == [0, 7.5, 12]
    assert eighths(swung, 0.5)[1].onset_ticks == 6.75


def test_accents_ride_on_the_players_dynamics():
    accented = style("reel", accents=((0.2, -0.1), (0.0,)))
    assert [note.velocity for note in eighths(accented)[:5]] == [60, 50, 62, 68, 89]
    assert eighths(accented, 0.5)[0].velocity == 55


def test_articulation_shortens_notes():
    lengths = [eighths(style("reel", articulation=0.5), amount)[0].end_ticks for amount in (1, 0.5)]
    assert lengths == [3, 4.5]


def test_accents_and_articulation_are_learned_and_a_crescendo_is_no_accent():
    tunes = [
        replace(
            tune,
            length_ticks=tune.length_ticks // 2,
            velocities=40 + tune.onset_ticks // 16 + 20 * (tune.onset_ticks % 24 == 12),
        )
        for tune in folk.tunes(12)
    ]
    manner = learn_manner(tunes, True)
    assert manner.articulation == pytest.approx(0.5, abs=0.01)
    assert manner.accents[12] > manner.accents[0] + 0.2
    assert manner.accents[0] == pytest.approx(manner.accents[24], abs=0.03)


@pytest.mark.parametrize("text", ["loud", "10 | | 5", "100", "1|1|1|1|1"])
def test_bad_accents_are_named(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(f"extends: jig\naccents: {text}")
    with pytest.raises(LivestyleError, match="not a pattern of accents"):
        livestyle.load_style(tmp_path / "mine.yaml")
