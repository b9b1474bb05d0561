"""Smaller promises of docs/playing.md. At 120 bpm in 4/4, a beat is half a second."""

from itertools import pairwise
from unittest import mock

import pytest
from support.songs import general, style
from support.stage import BANK, FakeRestyler, Heard, Stage, cc, note, preset, pulses, shifted, tune

from livestyle.engine.setup import Command, PartSetup
from livestyle.engine.time.delay import LOOP, Delay
from livestyle.music.key import Key
from livestyle.restyle.restyler import Restyler

SCALE = [72, 74, 76, 77, 79, 77, 76, 74]


def at_once(name="jig", **setup):
    return Stage([style(name)], general(), mode="instant", key=Key(0), **setup)


def pitches(stage, start, end, channel=0):
    return [n.pitch for n in stage.notes if start - 0.01 <= n.start < end - 0.01 and n.channel == channel]


def test_a_loop_that_has_not_wrapped_after_64_bars_is_played_anyway():
    stage = Stage(delay=LOOP).run([(0, (0xFA,)), *pulses(0, 4 * 67, bpm=240), *note(0, 0.2, 60)])
    assert stage.onsets == [(65, 61)]


def test_a_loop_with_no_transport_says_how_long_it_is():
    assert "the loop is 4 bars" in Stage(delay=LOOP).run(note(0, 0.2, 60)).notices


def test_a_new_delay_starts_at_the_next_bar_line():
    script = [*tune([60, 64, 68], step=1), (0.5, Command("delay", "2bars"))]
    assert Stage().run(script).onsets == [(2, 61), (3, 65), (6, 69)]


def test_bypass_waits_for_the_bar_line_unless_there_is_no_delay():
    script = [*tune(range(60, 76, 2)), (2.2, Command("bypass"))]
    assert pitches(Stage().run(script), 0, 9) == [61, 63, 65, 67, 68, 70, 72, 74]
    assert pitches(Stage(mode="instant").run(script), 0, 9) == [61, 63, 65, 67, 69, 70, 72, 74]


@pytest.mark.parametrize("delay", ["0", "1bar"])
def test_a_repeated_phrase_gets_the_same_answer_until_the_variation_is_stepped(delay):
    phrase = [m for lap in range(6) for m in tune(SCALE, 6 * lap)]
    script = [*phrase, (23, Command("variation"))]
    stage = Stage([style("jazz")], general(), delay=Delay.parse(delay), key=Key(0)).run(script)
    late = 2 * int(delay[0])
    answers = [pitches(stage, 6 * lap + late, 6 * lap + 6 + late) for lap in range(6)]
    assert answers[1] == answers[2] == answers[3] != answers[4] == answers[5]


def test_with_no_delay_a_run_that_is_too_quick_loses_only_off_beat_notes():
    starts = [n.start for n in at_once("chorale").run(tune(SCALE * 4, step=0.125, length=0.12)).notes]
    assert {beat / 2 for beat in range(8)} <= set(starts)
    assert len(starts) < 32


def test_with_no_delay_a_held_key_rests_for_its_second_beat():
    starts = [n.start for n in at_once().run(note(0, 3.9, 72)).notes]
    assert not [start for start in starts if 0.51 < start < 0.99]
    assert [start for start in starts if start > 0.99]


def test_with_no_delay_the_figures_are_fitted_to_the_chord_that_is_sounding():
    left = [m for pitch in (48, 52, 55) for m in note(0, 2, pitch, 1) + note(2, 2, pitch - 7, 1)]
    with mock.patch.object(Restyler, "restyle_now", autospec=True, side_effect=Restyler.restyle_now) as spy:
        at_once(chord_channel=2).run(left + note(0, 3.9, 72))
    spans = [call.args[1] for call in spy.call_args_list]
    assert {str(span.backing[0].chord) for span in spans if span.start_tick < 48} == {"C"}
    assert {str(span.backing[0].chord) for span in spans if span.start_tick > 48} == {"F"}


@pytest.mark.parametrize(("error", "least", "most"), [(0, 0, 0.003), (0.035, 0.025, 0.0401)])
def test_with_no_delay_a_figure_waits_on_the_beat_as_long_as_the_player_tends_to_be_late(error, least, most):
    script = note(0, 0.4, 72) + tune(SCALE[1:], 0.5 + error) + note(4 + error, 3.8, 72)
    waits = [n.start % 0.5 for n in at_once().run(script).notes if n.start > 4.9 and n.start % 0.5 < 0.06]
    assert waits
    assert all(least <= wait <= most for wait in waits)


def test_with_no_delay_two_keys_at_the_same_moment_both_have_a_length():
    stage = Stage(mode="instant").run(note(0, 0.4, 72) + note(0, 0.4, 79))
    assert len(stage.notes) == 2
    assert min(n.end - n.start for n in stage.notes) > 0.005


@pytest.mark.parametrize(
    ("setup", "heard"), [({}, []), ({"thru": True}, [(6.5, 80)]), ({"mode": "instant"}, [(6.5, 81)])]
)
def test_what_is_played_over_a_held_loop_is_recorded_and_heard_only_at_once(setup, heard):
    script = [*note(0, 0.4, 60), (1, Command("hold")), *note(6.5, 0.4, 80), (9, Command("hold"))]
    stage = Stage(record=True, **setup).run(script)
    assert [onset for onset in stage.onsets if onset[1] >= 80] == heard
    assert (13, bytes((0x90, 80, 80))) in [message for bar in stage.engine.take() for message in bar.played]


def test_drop_leaves_out_a_doubling_and_still_sends_the_pedal():
    script = tune(SCALE) + tune([pitch - 12 for pitch in SCALE]) + cc(1, 64, 127) + cc(2, 64, 0)
    assert len(Stage().run(script).notes) == 16
    stage = Stage(accompaniment="drop").run(script)
    assert len(stage.notes) == 8
    assert stage.others == [(3, (0xB0, 64, 127)), (4, (0xB0, 64, 0))]


def test_the_accompaniment_follows_the_first_part_that_is_not_bypassed():
    def off_beats(*script):
        parts = (PartSetup("a", (1,), style="up"), PartSetup("b", (2,), style="lilting"))
        drums = tune([42] * 8, step=0.25, length=0.1, channel=9)
        stage = Stage([*BANK, preset("lilting", shifted(1))], parts=parts).run([*script, *drums])
        return {round(n.start % 0.5, 2) for n in stage.notes} - {0}

    assert off_beats() == {0.25}
    assert off_beats((0, Command("bypass", True, 0))) == {0.33}


def test_a_system_exclusive_message_comes_back_with_the_accompaniment():
    message = (0xF0, 0x7E, 0x7F, 0x09, 0x01, 0xF7)
    assert Stage().run([*note(0, 0.4, 60), (1, message)]).others == [(3, message)]


def test_a_bar_with_too_many_notes_under_its_melody_passes_unchanged():
    under = [m for i in range(13) for pitch in range(20, 60) for m in note(0.01 + i / 8, 0.1, pitch)]
    stage = Stage().run(note(0, 1.8, 90) + under)
    assert Heard(2, 3.8, 90) in stage.notes
    assert "too many notes" in stage.notices


def test_a_restyled_line_sounds_one_note_at_a_time():
    stage = Stage([style("reel")], general()).run(tune(SCALE * 2, length=0.56))
    assert all(first.end <= second.start for first, second in pairwise(stage.notes))


def spans_of(stage, script):
    """The spans that the stand-in restyler is shown."""
    with mock.patch.object(FakeRestyler, "restyle", autospec=True, side_effect=FakeRestyler.restyle) as spy:
        stage.run(script)
    return [call.args[1] for call in spy.call_args_list]


def test_the_melody_is_told_which_ticks_would_rub_against_the_accompaniment():
    span = spans_of(Stage(), tune(SCALE) + tune([42] * 16, step=0.25, length=0.1, channel=9))[0]
    assert [tick for tick in range(12) if span.rubs[tick]] == [1, 2, 4, 5, 7, 8, 10, 11]


def test_each_pass_of_a_held_loop_is_restyled_under_the_pedal_that_it_was_played_with():
    script = [*tune(SCALE[:4]), *cc(0, 64, 127), *cc(1, 64, 0), (1, Command("hold")), (9, Command("hold"))]
    spans = spans_of(Stage(hold_bars=1), script)
    spans = [span for span in spans if span.start_tick % 48 == 0 and span.played[-1].tick >= span.start_tick]
    assert [(span.pedal[0], span.pedal[36]) for span in spans[:4]] == [(True, False)] * 4


def test_a_note_that_was_let_go_after_the_held_bars_ends_with_them():
    script = [*note(0, 0.4, 60), *note(1, 1.5, 64), (1, Command("hold")), (7, Command("hold"))]
    stage = Stage(hold_bars=1, amount=0).run(script)
    assert [(n.start, n.end) for n in stage.notes if n.pitch == 64] == [(3, 4.5), (5, 6), (7, 8)]


def test_a_held_loop_moves_to_the_bar_lines_of_a_locate():
    script = [(0, (0xFA,)), *pulses(0, 24), *note(0, 0.4, 60), (1, Command("hold")), (4.49, (0xF2, 64, 0))]
    stage = Stage(hold_bars=1).run([*script, (9, Command("hold"))])
    assert [start for start, _ in stage.onsets] == [2, 4, 6.5, 8.5]


def test_a_repeated_bar_is_answered_anew_once_another_key_is_set():
    def last_answer(*change):
        script = [*tune(SCALE * 4), *change]
        return pitches(Stage([style("jazz")], general(), key=Key(0)).run(script), 14, 18)

    assert last_answer((7, Command("key", "Eb major"))) != last_answer()
