"""Where one way of answering meets another: wraps, stops, holds and changes of delay.

At 120 bpm in 4/4, a bar is two seconds. The stand-in style raises each note by a semitone.
"""

import pytest
from support.stage import BANK, Stage, cc, note, pulses, tune

from livestyle.engine.setup import Command, Setup
from livestyle.engine.time.delay import LOOP, Delay
from livestyle.music.meter import Meter

START, CONTINUE, STOP = (0xFA,), (0xFB,), (0xFC,)


def locate(at, bar):
    """The song position that makes the pulse at this time the line of a bar, counted from 0."""
    return at - 0.01, (0xF2, 16 * bar % 128, 16 * bar // 128)


def restyled_take(stage):
    """The (start, end, pitch) of each restyled note of the take, in quarters."""
    down, notes = {}, []
    for at, data in [message for bar in stage.engine.take() for message in bar.restyled]:
        if data[0] >> 4 == 9:
            down[data[1]] = at
        elif data[0] >> 4 == 8:
            notes.append((round(down.pop(data[1]), 3), round(at, 3), data[1]))
    return sorted(notes)


def test_what_was_played_before_the_loop_began_does_not_come_in_a_burst_at_the_wrap():
    script = [(0, START), *pulses(0, 24), locate(8, 2), *tune(range(60, 68), step=1), *cc(1, 7, 9)]
    stage = Stage(delay=LOOP).run(script)
    assert stage.onsets == [(8, 65), (9, 66), (10, 67), (11, 68)]
    assert stage.others == [(pytest.approx(8, abs=0.01), (0xB0, 7, 9))]


def test_a_locate_back_over_a_whole_song_is_no_loop():
    script = [(0, START), *pulses(0, 28), locate(4, 0), locate(6, 200), locate(8, 0), *note(9, 0.4, 60)]
    assert Stage(delay=LOOP).run(script).onsets == [(13, 61)]


def test_a_locate_within_a_loop_does_not_change_its_length():
    script = [(0, START), *pulses(0, 56), locate(8, 0), locate(12, 1), locate(18, 0)]
    stage = Stage(delay=LOOP).run(script + note(13, 0.4, 60) + note(19, 0.4, 62))
    assert stage.onsets == [(21, 61), (27, 63)]


def test_a_new_loop_is_taken_up_once_it_has_wrapped():
    script = [(0, START), *pulses(0, 40), locate(8, 0), locate(12, 0), locate(16, 0)]
    assert Stage(delay=LOOP).run(script + note(17, 0.4, 60)).onsets == [(21, 61)]


def test_a_false_start_is_heard_and_the_next_pass_is_in_place():
    script = [(0, START), *pulses(0, 1), (0.5, STOP), (1, START), *pulses(1, 32), locate(9, 0)]
    stage = Stage(delay=LOOP).run(script + note(0, 0.3, 50) + tune([60, 62], 1, step=2))
    assert stage.onsets == [(1, 51), (9, 61), (11, 63)]


def test_a_stop_and_continue_around_the_wrap_is_no_stop():
    script = [(0, START), *pulses(0, 32), (7.985, STOP), locate(8, 0), (7.995, CONTINUE)]
    assert Stage(delay=LOOP).run(script + note(2, 0.3, 60)).onsets == [(10, 61)]


def test_a_stop_does_not_shorten_later_turns():
    script = [(0, START), *pulses(0, 2), (1, STOP), *note(0, 0.3, 50), *tune([60, 62], 4, step=2)]
    assert Stage(mode="trade", trade_bars=2).run(script).onsets == [(2, 51), (8, 61), (10, 63)]


def test_the_delay_is_whole_again_after_a_hold_that_began_early():
    script = [*note(0, 0.3, 60), (1, Command("hold", True)), (3, Command("hold", False)), *note(4, 0.3, 70)]
    assert Stage(delay=Delay(4, "bar")).run(script, tail=20).onsets == [(2, 61), (12, 71)]


@pytest.mark.parametrize("delay", ["0", "1beat", "3beats", "1bar", "2bars"])
def test_a_held_loop_follows_the_played_bars_in_the_take(delay):
    script = [*tune(range(60, 84, 2), step=0.5, length=0.25), (5, Command("hold")), (13, Command("hold"))]
    stage = Stage(delay=Delay.parse(delay), hold_bars=1, record=True).run(script)
    pitches = [*range(61, 85, 2), *[77, 79, 81, 83] * 4][: len(stage.notes)]
    assert len(stage.notes) >= 20
    assert restyled_take(stage) == [(beat, beat + 0.5, pitch) for beat, pitch in enumerate(pitches)]
    first = stage.notes[0].start
    assert stage.onsets == [(first + beat / 2, pitch) for beat, pitch in enumerate(pitches)]


def test_a_held_loop_of_two_meters_keeps_its_rhythm():
    script = [*tune(range(60, 67)), (1, Command("meter", "3/4")), (3, Command("hold")), (12, Command("hold"))]
    looped = [onset for onset in Stage().run(script).onsets if onset[0] >= 5]
    assert looped[:14] == [(5 + beat / 2, 61 + beat % 7) for beat in range(14)]


def test_the_chord_channel_is_not_played_by_a_held_loop_or_by_thru():
    backing = tune([(48 + bar) for bar in range(5)], step=2, length=1.9, channel=1) + cc(1, 7, 9, channel=1)
    script = [*backing, *note(0, 0.4, 72), (2.5, Command("hold")), (7, Command("hold"))]
    stage = Stage(chord_channel=2, hold_bars=1, thru=True).run(script)
    assert stage.onsets == [(0, 72), (2, 73), (4, 73), (6, 73)]
    assert not stage.others


def test_a_first_pass_is_whole_in_the_take_when_the_delay_is_changed_before_the_wrap():
    script = [(0, START), *pulses(0, 24), *tune(range(60, 68), length=0.25), (3, Command("delay", "0"))]
    stage = Stage(delay=LOOP, record=True).run(script)
    assert restyled_take(stage) == [(beat, beat + 0.5, 61 + beat) for beat in range(8)]


@pytest.mark.parametrize("delay", ["0", "1beat", "1bar"])
def test_a_note_after_a_bar_that_closed_early_for_a_slow_synthesiser_is_not_lost(delay):
    stage = Stage(delay=Delay.parse(delay), latency_ms=250, bpm=240).run(
        tune(range(60, 92, 2), 0, 0.125, 0.1)
    )
    assert [pitch for _, pitch in stage.onsets] == list(range(61, 93, 2))
    assert min(heard.end - heard.start for heard in stage.notes) > 0.03


@pytest.mark.parametrize(("before", "after"), [("0", "1bar"), ("1bar", "0"), ("1beat", "2bars")])
def test_a_note_just_before_a_locate_that_changes_the_delay_is_answered_once(before, after):
    script = [(0, START), *pulses(0, 8), (0.5, Command("delay", after)), locate(1, 4)]
    script += note(0, 0.2, 60) + note(0.97, 0.2, 70) + note(0.97, 0.2, 40, channel=1)
    stage = Stage(delay=Delay.parse(before), chord_channel=2).run(script)
    assert sorted(pitch for _, pitch in stage.onsets) == [61, 71]


def test_a_locate_into_the_middle_of_a_bar_does_not_hurry_an_unheard_answer_into_a_burst():
    script = [(0, START), *pulses(0, 24), (2.2, Command("delay", "1bar")), (2.49, (0xF2, 76, 0))]
    stage = Stage(delay=Delay(4, "bar")).run(script + tune(range(60, 64)))
    assert stage.onsets == [(3 + beat / 2, 61 + beat) for beat in range(4)]


def test_after_a_change_to_a_longer_meter_a_delay_in_bars_is_longer():
    script = [*tune(range(60, 66)), (0.2, Command("meter", "4/4"))]
    stage = Stage(delay=Delay(2, "bar"), meter=Meter(2, 4)).run(script)
    assert [start for start, _ in stage.onsets] == [2, 2.5, 5, 5.5, 6, 6.5]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"out_channel": 2}, {"out_channel": 3}),
        ({"out_channel": 2}, {"out_channel": 2, "accompaniment": "drop"}),
        (
            {"out_channel": 2, "accompaniment": "drop", "thru": True},
            {"out_channel": 2, "accompaniment": "drop"},
        ),
        ({}, {"chord_channel": 1}),
    ],
)
def test_a_pedal_and_a_bend_come_to_rest_on_every_channel_although_the_routing_has_changed(before, after):
    script = [*note(0, 1, 60), *cc(0.1, 64, 127), (0.1, (0xE0, 0, 99)), *cc(3, 64, 0), (3, (0xE0, 0, 64))]
    script.append((1, lambda engine, now_ns: engine.reconfigure(now_ns, Setup(**after), BANK)))
    last = {data[0]: data[2] for _, data in Stage(**before).feed(script).until(10).others}
    assert {(status >> 4, value) for status, value in last.items()} == {(0xB, 0), (0xE, 64)}
