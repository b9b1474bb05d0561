"""The restyler's contract with the engine, span by span."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.files.config.presets import load_general, load_preset
from livestyle.harmony.tracker import Tonality
from livestyle.music.chords import Backing
from livestyle.music.key import SCALES, Key
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar, Note
from livestyle.restyle.line import Step, played_notes
from livestyle.restyle.restyler import Restyler
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target

GENERAL = load_general()
PRESETS = {name: load_preset(name) for name in ("jig", "jazz", "chorale", "gregorian", "enka-scale")}
C_MAJOR = Tonality(Key(0), 1.0, frozenset(SCALES["major"]))


def line(notes, ticks=None):
    """One bar of 4/4. Notes are (pitch, velocity, onset, end)."""
    played = tuple(Note(*note, index) for index, note in enumerate(notes))
    grid = tuple(ticks or [round(note.onset_ticks) for note in played])
    return played_notes(Bar(0, Meter(), 1 / 24, played, grid), 0, 96)


def span(restyler, played, start, due, heard):
    count, first = heard - start, start // 48 * 48
    return Span(
        start,
        due,
        heard,
        range(first, heard + 48, 48),
        [tick % 48 for tick in range(start, heard)],
        [note for note in played if note.tick < heard],
        restyler.hearing(C_MAJOR),
        [Backing()] * count,
        [False] * count,
        [False] * count,
        1 / 24,
    )


def answers(played, target, step=24, restyler=None):
    restyler = restyler or Restyler(GENERAL)
    spans = [span(restyler, played, start, start + step, start + 2 * step) for start in range(0, 48, step)]
    return [(each, restyler.restyle(each, target)) for each in spans if each.played]


def restyled(played, name, amount=1.0, **options):
    notes = []
    for _, answer in answers(played, Target(PRESETS[name], amount, **options)):
        notes[len(notes) - bool(answer.held) :] = [*filter(None, [answer.held]), *answer.notes]
    return notes


@st.composite
def lines(draw):
    ticks = sorted(draw(st.lists(st.integers(0, 46), min_size=1, max_size=14)))
    onsets = sorted(tick + draw(st.floats(-1, 0.4)) for tick in ticks)
    ends = [draw(st.none() | st.floats(onset, onset + 60)) for onset in onsets]
    touches = [(draw(st.integers(0, 127)), draw(st.integers(1, 127))) for _ in ticks]
    return line([(*touch, *times) for touch, *times in zip(touches, onsets, ends, strict=True)], ticks)


targets = st.builds(
    Target,
    st.sampled_from(list(PRESETS.values())),
    st.sampled_from([0.01, 0.5, 1, 2]),
    st.sampled_from([None, None, "m1", "m2", "m3"]),
)


@given(lines(), targets, st.sampled_from([6, 12, 24]))
def test_each_span_commits_only_what_is_due_and_every_note_can_be_played(played, target, step):
    known, onsets = {note.source for each in played for note in (*each.graces, each.note)}, []
    for asked, answer in answers(played, target, step):
        for note in answer.notes:
            assert 0 <= note.pitch < 128
            assert 0 < note.velocity < 128
            assert asked.start_tick - 1 <= note.onset_ticks < asked.due_tick + 2
            assert note.end_ticks is None or note.end_ticks > note.onset_ticks
            assert note.source in known
            onsets.append(note.onset_ticks)
    assert all(first < second for first, second in pairwise(onsets))


def test_added_notes_take_their_touch_from_their_neighbours():
    notes = restyled(
        line([(60 + 2 * beat, 30 + 30 * beat, 12 * beat, 12 * beat + 11) for beat in range(3)]), "jig"
    )
    assert len(notes) >= 6
    for note in notes:
        assert note.velocity == pytest.approx(30 + 2.5 * min(note.onset_ticks, 24), rel=0.3)


def test_staccato_stays_staccato():
    def sounding(length):
        notes = restyled(
            line([(60 + 2 * beat, 80, 12 * beat, 12 * beat + length) for beat in range(4)]), "jig"
        )
        return sum(note.end_ticks - note.onset_ticks for note in notes)

    assert sounding(5) < 0.6 * sounding(12)


def test_a_held_note_is_left_open():
    played = line([(60, 80, 0, 11), (62, 80, 12, 23), (64, 80, 24, None)])
    assert restyled(played, "chorale")[-1].end_ticks is None


def test_played_timing_fades_as_the_amount_rises():
    played = line(
        [(60, 80, 0.8, 11), (62, 80, 12.8, 23), (64, 80, 24.8, 35), (65, 80, 36.8, 47)], [0, 12, 24, 36]
    )
    for amount, late in [(0.25, 0.6), (0.5, 0.4), (1, 0)]:
        assert restyled(played, "chorale", amount)[1].onset_ticks == pytest.approx(12 + late)


@pytest.mark.parametrize("tick", [12, 24])  # the second is where a span ends
def test_a_grace_note_stays_with_its_note(tick):
    notes = [(60, 80, tick - 12, tick - 2), (64, 50, tick - 1, tick), (62, 80, tick, tick + 11)]
    played = line([*notes, (64, 80, tick + 12, tick + 23)], [tick - 12, tick, tick, tick + 12])
    grace, main = restyled(played, "chorale")[1:3]
    assert (grace.pitch, *grace[2:4], main.pitch, main.onset_ticks) == (64, tick - 1, tick, 62, tick)


def test_a_long_note_sounds_even_if_the_search_drops_it(monkeypatch):
    class Fickle:
        """It plans a note for the start of the second span, and then drops it."""

        def __init__(self, *_):
            self.commit = lambda *_: None

        def decode(self, span, line):
            return [] if line else [Step(62, 12, 12, 12), Step(64, 24, 24, None)]

    monkeypatch.setattr("livestyle.restyle.restyler.ElasticSearch", Fickle)
    short = line([(60, 80, 0, 5), (62, 80, 12, 17), (64, 80, 24, 28)])
    long = line([(60, 80, 0, 5), (62, 80, 12, 17), (64, 80, 24, 47)])
    assert [note.pitch for note in restyled(short, "jig")] == [62]
    assert [note.pitch for note in restyled(long, "jig")] == [62, 64]


def test_a_key_on_the_beat_is_answered_at_once_on_the_presets_scale():
    restyler, target = Restyler(GENERAL), Target(PRESETS["enka-scale"])
    played = line([(pitch, 80, 12 * beat, None) for beat, pitch in enumerate([60, 64, 67, 69])])
    notes = [
        restyler.restyle_now(
            span(restyler, played[: n + 1], 12 * n, 12 * n + 1, 12 * n + 13), target, struck=True
        ).notes
        for n in range(4)
    ]
    assert [note.onset_ticks for [note] in notes] == [0, 12, 24, 36]
    assert [note.pitch for [note] in notes] == pytest.approx([60, 63, 67, 68], abs=1)
    assert {note.pitch % 12 for [note] in notes} <= set(target.preset.choices.scale)
