"""The restyler's contract with the engine, bar by bar."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from livestyle.files.config.presets import load_general, load_preset
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar, Note
from livestyle.music.tunes import HYMN, MINOR
from livestyle.restyle.articulation import reconciled
from livestyle.restyle.line import Step, honouring, played_notes
from livestyle.restyle.restyler import Restyler, Target

GENERAL = load_general()
PRESETS = {name: load_preset(name) for name in ("jig", "jazz", "chorale", "gregorian", "enka-scale")}


def bar(notes, ticks=None, number=0, meter=None):
    """Notes are (pitch, velocity, onset, end)."""
    played = tuple(Note(*note, 1000 * number + index) for index, note in enumerate(notes))
    return Bar(
        number, meter or Meter(), 1 / 24, played, tuple(ticks or [round(n.onset_ticks) for n in played])
    )


def restyled(played, name, amount=1.0, **options):
    restyler = Restyler(GENERAL, key=Key(0))
    restyler.restyle(played, Target(PRESETS[name], amount, **options))
    return restyler.revise(played, bar([], number=1), 24)


@st.composite
def bars(draw):
    result = []
    for number in range(draw(st.integers(2, 5))):
        meter = Meter.parse(draw(st.sampled_from(["4/4", "4/4", "6/8", "3/4", "7/8", "3/8", "5/4"])))
        ticks = sorted(draw(st.lists(st.integers(0, meter.bar_ticks - 2), max_size=14)))
        onsets = sorted(tick + draw(st.floats(-1, 0.4)) for tick in ticks)
        notes = [
            (
                draw(st.integers(0, 127)),
                draw(st.integers(1, 127)),
                onset,
                draw(st.none() | st.floats(onset, onset + 60)),
            )
            for onset in onsets
        ]
        result.append(bar(notes, ticks, number, meter))
    return result


targets = st.builds(
    Target,
    st.sampled_from(list(PRESETS.values())),
    st.sampled_from([0, 0.01, 0.5, 1, 2]),
    st.sampled_from([None, None, "m1", "m2", "m3"]),
)


@given(bars(), st.lists(targets, min_size=5, max_size=5))
def test_a_revision_leaves_what_was_sent_and_every_note_can_be_played(played, chosen):
    restyler, known = Restyler(GENERAL), {note.source for each in played for note in each.notes}
    for now, ahead, target in zip(played, played[1:], chosen, strict=False):
        middle = (now.meter.bar_ticks + 1) // 2
        first = restyler.restyle(now, target)
        revised = restyler.revise(now, ahead, middle)
        assert [n[:3] for n in revised if n.onset_ticks < middle] == [
            n[:3] for n in first if n.onset_ticks < middle
        ]
        if target.amount:
            onsets = [note.onset_ticks for note in revised]
            assert onsets == sorted(onsets)
            for note in revised:
                assert 0 <= note.pitch < 128
                assert 0 < note.velocity < 128
                assert -1 <= note.onset_ticks < now.meter.bar_ticks
                assert note.end_ticks is None or note.end_ticks > note.onset_ticks
                assert note.source in known


@pytest.mark.parametrize("tune", [HYMN, MINOR])
def test_the_key_is_found_and_can_be_locked(tune):
    restyler = Restyler(GENERAL)
    assert restyler.key is None
    for each in tune.melody.bars():
        assert restyler.restyle(each, Target(PRESETS["jig"], 0)) == list(each.notes)
    assert restyler.key == tune.key
    restyler.lock_key(Key(6, True))
    assert restyler.key == Key(6, True)


def test_added_notes_take_their_touch_from_their_neighbours():
    notes = restyled(
        bar([(60 + 2 * beat, 30 + 30 * beat, 12 * beat, 12 * beat + 11) for beat in range(3)]), "jig"
    )
    assert len(notes) >= 6
    for note in notes:
        assert note.velocity == pytest.approx(30 + 2.5 * min(note.onset_ticks, 24), rel=0.3)


def test_staccato_stays_staccato():
    def sounding(length):
        notes = restyled(
            bar([(60 + 2 * beat, 80, 12 * beat, 12 * beat + length) for beat in range(4)]), "jig"
        )
        return sum(note.end_ticks - note.onset_ticks for note in notes)

    assert sounding(5) < 0.6 * sounding(12)


def test_a_held_note_is_left_open():
    assert (
        restyled(bar([(60, 80, 0, 11), (62, 80, 12, 23), (64, 80, 24, None)]), "chorale")[-1].end_ticks
        is None
    )


def test_played_timing_fades_as_the_amount_rises():
    played = bar(
        [(60, 80, 0.8, 11), (62, 80, 12.8, 23), (64, 80, 24.8, 35), (65, 80, 36.8, 47)], [0, 12, 24, 36]
    )
    for amount, late in [(0.25, 0.6), (0.5, 0.4), (1, 0)]:
        assert restyled(played, "chorale", amount)[1].onset_ticks == pytest.approx(12 + late)


def test_a_grace_note_stays_with_its_note():
    played = bar([(60, 80, 0, 10), (64, 50, 11, 12), (62, 80, 12, 23), (64, 80, 24, 35)], [0, 12, 12, 24])
    assert [note[:3] for note in restyled(played, "chorale")[1:3]] == [(64, 50, 11), (62, 80, 12)]


def test_a_revision_keeps_the_note_whose_grace_note_has_been_sent():
    notes = [(60, 80, 0, 11), (62, 80, 12, 22), (65, 50, 23, 24), (64, 80, 24, 35), (67, 80, 36, 47)]
    lengths = [
        note.end_ticks - note.onset_ticks
        for seed in range(30)
        for note in restyled(bar(notes, [0, 12, 24, 24, 36]), "jig", seed=seed)
        if note.source == 2
    ]
    assert set(lengths) == {1}


def test_a_grace_note_that_is_too_late_to_send_is_left_out():
    grace, main = Note(65, 50, 23, 24, 0), Note(64, 80, 24, 35, 1)
    assert reconciled([], [grace, main], 24, 72) == [main]


def test_a_sent_note_never_waits_for_another_keys_release():
    [note] = reconciled([Note(60, 80, 18, 30, 0)], [Note(60, 80, 18, None, 1)], 24, 72)
    assert note == Note(60, 80, 18, 72, 0)


def test_a_promised_note_is_played_if_a_long_one_would_be_silent():
    promised, soon, late = (Step(60, tick, tick, None) for tick in (0, 6, 36))
    long, short = (played_notes(bar([(60, 80, 0, end)]), 0, 48) for end in (30, 6))
    assert honouring(promised, [late], long) == [promised, late]
    assert honouring(promised, [soon], long) == [soon]
    assert honouring(promised, [late], short) == [late]


def test_instant_moves_a_pitch_on_to_the_scale():
    restyler, target = Restyler(GENERAL, key=Key(0)), Target(PRESETS["enka-scale"])
    answers = [
        restyler.instant(pitch, 12 * beat, Meter(), 0, target) for beat, pitch in enumerate([60, 64, 67, 69])
    ]
    assert answers == [60, 63, 67, 68]
