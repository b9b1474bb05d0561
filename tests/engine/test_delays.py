"""Any delay from none to a whole loop, at 120 bpm in 4/4: a beat is half a second."""

import random
from unittest import mock

import pytest
from support.songs import Row, converted, general, notes_of, rows, song, style, track, tune_rows
from support.stage import Heard, Stage, cc, note, pulses, tune

from livestyle.engine.setup import Command
from livestyle.engine.time.delay import Delay
from livestyle.errors import LivestyleError
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.tunes import HYMN
from livestyle.restyle.restyler import Restyler

CHORDS = [(48, 52, 55), (43, 47, 50), (45, 48, 52), (41, 45, 48)]
MELODY = [76, 74, 72, 76, 74, 71, 74, 79, 76, 72, 69, 72, 77, 76, 74, 72]


def script_of(notes, channel=0):
    return [m for row in notes for m in note(row.onset / 2, row.length / 2, row.pitch, channel)]


def real(name, **setup):
    return Stage([style(name)], general(), **setup)


@pytest.mark.parametrize(
    ("text", "written"),
    [("0", "0"), ("0 bars", "0"), (" 1Beat", "1beat"), ("2 bars", "2bars"), ("LOOP", "loop")],
)
def test_a_delay_is_read_as_it_is_typed(text, written):
    assert str(Delay.parse(text)) == written


@pytest.mark.parametrize("text", ["", "2", "-1bar", "1.5beats", "33bars", "65beats", "soon"])
def test_a_delay_that_makes_no_sense_is_refused(text):
    with pytest.raises(LivestyleError, match="is not a delay"):
        Delay.parse(text)


@pytest.mark.parametrize("lead", [0, 0.036])
@pytest.mark.parametrize(
    ("delay", "seconds"), [("0", 0), ("1beat", 0.5), ("3beats", 1.5), ("4bars", 8), ("loop", 8)]
)
def test_notes_and_controllers_come_back_after_the_delay(delay, seconds, lead):
    stage = Stage(delay=Delay.parse(delay), lead=lead).run(tune(range(70, 60, -1)) + cc(1.25, 7, 9), tail=20)
    assert stage.notes == [Heard(seconds + i / 2, round(seconds + i / 2 + 0.4, 4), 71 - i) for i in range(10)]
    assert stage.others == [(1.25 + seconds, (0xB0, 7, 9))]
    assert stage.status.delay == delay


def test_a_beat_of_compound_time_is_a_dotted_quarter():
    assert Stage(delay=Delay(1, "beat"), meter=Meter(6, 8), bpm=60).run(note(0, 0.2, 60)).onsets == [(1, 61)]


@pytest.mark.parametrize("seed", range(12))
def test_changing_the_delay_while_playing_loses_and_doubles_nothing(seed):
    rng = random.Random(seed)
    script = tune(range(30, 110), step=0.25, length=0.2) + note(0.1, 19, 20, channel=9)
    script += [(rng.uniform(0, 20), Command("delay", rng.randrange(7))) for _ in range(6)]
    script += [m for at in range(20) for m in cc(at + 0.3, 64, 127) + cc(at + 0.9, 64, 0)]
    stage = Stage(lead=rng.choice([0, 0.036])).run(script, tail=30)
    assert sorted(heard.pitch for heard in stage.notes) == [20, *range(31, 111)]
    assert min(heard.end - heard.start for heard in stage.notes) > 0.19
    assert stage.others[-1][1] == (0xB0, 64, 0)


@pytest.mark.parametrize("beats", [8, 7])
def test_each_pass_of_a_transports_loop_is_answered_on_the_next(beats):
    length = beats / 2
    script = [(0, (0xFA,)), *pulses(0, 3 * beats), *[(lap * length - 0.01, (0xF2, 0, 0)) for lap in (1, 2)]]
    stage = Stage(delay=Delay.parse("loop")).run(script + tune(range(60, 60 + 2 * beats)))
    assert stage.onsets == [(length + i / 2, 61 + i) for i in range(2 * beats)]


def test_a_pass_that_never_comes_round_is_answered_when_the_transport_stops():
    script = [(0, (0xFA,)), *pulses(0, 8), (3.9, (0xFC,)), *tune([60, 62], step=2)]
    assert Stage(delay=Delay.parse("loop")).run(script).onsets == [(4, 61), (6, 63)]


@pytest.mark.parametrize("delay", ["0", "1beat", "2beats", "1bar", "2bars", "loop"])
@pytest.mark.parametrize("name", ["jig", "jazz"])
def test_two_hands_and_a_pedal_come_back_as_convert_gives_them(name, delay):
    left = rows([pitch for chord in CHORDS for pitch in (*chord, chord[1]) * 2], 0.5)
    played = [row._replace(length=row.length * 0.9) for row in rows(MELODY) + left]
    pedal = [
        (at, (0xB0, 64, value))
        for bar in range(4)
        for at, value in ((4 * bar + 0.2, 127), (4 * bar + 3.9, 0))
    ]
    delay = Delay.parse(delay)
    filed = notes_of(converted(song(track(played, others=pedal)), name, delay=delay))

    script = script_of(sorted(played)) + [(at / 2, data) for at, data in pedal]
    stage = real(name, delay=delay, lead=0.036).run(script, tail=20)
    late = 8 if delay.unit == "loop" else delay.quarters(Meter()) / 2
    live = sorted(Row(2 * (n.start - late), 2 * (n.end - n.start), n.pitch) for n in stage.notes)

    def rounded(notes):
        return sorted((round(row.onset * 24), row.pitch) for row in notes)

    assert rounded(live) == rounded(filed) != rounded(played)
    assert stage.others[-1][1] == (0xB0, 64, 0)


@pytest.mark.parametrize("delay", ["0", "1beat", "1bar"])
def test_nothing_depends_on_input_that_has_not_arrived(delay):
    start = [row._replace(length=row.length * 0.9) for row in tune_rows(HYMN) if row.onset < 10]
    delay = Delay.parse(delay)

    def answer(ending):
        notes = notes_of(converted(song(track(start + rows(ending, 0.5, 10))), "jazz", delay=delay))
        return [(row.onset, row.pitch) for row in notes]

    first, second = answer([62, 64, 66, 67, 69, 71]), answer([75, 73, 70, 68, 63, 61])
    known_until = 10 - delay.quarters(Meter())
    assert [n for n in first if n[0] < known_until] == [n for n in second if n[0] < known_until]
    assert first != second


def test_with_no_delay_a_key_on_the_beat_sounds_at_once_and_an_off_beat_waits_for_the_lilt():
    stage = real("jig", mode="instant", key=Key(0), lead=0.036).run(tune(MELODY, step=0.25, length=0.24))
    starts = [round(start * 24) for start, _ in stage.onsets]
    assert set(range(0, 96, 12)) <= set(starts)
    assert {start % 12 for start in starts} <= {0, 4, 8}
    assert sum(start % 12 == 8 for start in starts) >= 6


def test_with_no_delay_a_held_key_is_filled_until_it_is_let_go():
    stage = real("jig", mode="instant", key=Key(0), lead=0.036).run(note(0, 3.9, 72))
    assert stage.onsets[0] == (0, 72)
    assert len(stage.notes) >= 12
    assert len({heard.pitch for heard in stage.notes}) > 1
    assert all(abs(heard.start * 6 - round(heard.start * 6)) < 0.02 for heard in stage.notes)
    assert max(heard.end for heard in stage.notes) == 3.9


def test_over_a_backing_track_a_late_answer_is_fitted_to_the_chord_that_will_be_sounding():
    def chords(**setup):
        backing = script_of(rows(CHORDS * 4, 4.0), channel=1)
        with mock.patch.object(Restyler, "restyle", autospec=True, side_effect=Restyler.restyle) as spy:
            stage = real("jazz", **setup).run(backing + script_of(rows(MELODY * 4)), tail=4)
        third_pass = [str(call.args[1].backing[0].chord) for call in spy.call_args_list[16:24:2]]
        return third_pass, {n.channel for n in stage.notes}

    assert chords(chord_channel=2) == (["G", "Am", "F", "C"], {0})
    assert chords(in_channels=(1,)) == (["C", "G", "Am", "F"], {0, 1})


def test_with_no_delay_a_run_is_thinned_for_a_style_that_is_slower():
    run = rows([72, 74, 76, 77, 79, 77, 76, 74, 72, 71, 69, 71, 72, 76, 74, 71] * 4, 0.25)
    answer = notes_of(converted(song(track(run)), "chorale", delay=Delay.parse("0"), key=Key(0)))
    assert len(answer) <= len(run) / 2


def two_handed(seed):
    """Two bars of the hymn over broken chords in eighths, with the pedal."""
    rng = random.Random(seed)
    script = script_of([row for row in tune_rows(HYMN) if row.onset < 8])
    for bar, chord in enumerate([(38, 45, 50), (33, 45, 49)]):
        length = rng.choice([0.22, 0.25, 0.5])
        script += [m for eighth in range(8) for m in note(2 * bar + eighth / 4, length, chord[eighth % 3])]
        script += [(2 * bar + 0.1, (0xB0, 64, 127)), (2 * bar + 1.95, (0xB0, 64, 0))]
    return script


@pytest.mark.parametrize("delay", ["0", "1beat", "2beats", "1bar"])
@pytest.mark.parametrize("seed", range(4))
def test_the_answer_does_not_depend_on_how_the_start_was_rounded(delay, seed):
    def answer(start):
        stage = real("jig", delay=Delay.parse(delay), lead=0.01)
        stage.run([(start + seconds, data) for seconds, data in two_handed(seed)])
        return sorted((round((heard.start - start) * 24), heard.pitch) for heard in stage.notes)

    first, *others = (answer(256 * periods / 48_000) for periods in range(30, 38))
    assert others == [first] * len(others)


@pytest.mark.parametrize("name", ["jig", "reel", "chorale", "jazz"])
@pytest.mark.parametrize("delay", ["1beat", "1bar"])
def test_the_melody_comes_in_with_the_player(name, delay):
    notes = real(name, delay=Delay.parse(delay)).run(two_handed(1)).notes
    assert min(heard.start for heard in notes if heard.pitch > 60) == notes[0].start
