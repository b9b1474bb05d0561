"""Instant, trade and hold."""

from support.stage import Heard, Stage, cc, note, tune

from livestyle.engine.events import Status
from livestyle.engine.setup import Command

BARS = tune(range(60, 76, 2), step=2)  # one note a bar


def test_instant_answers_at_once():
    stage = Stage(mode="instant", lead=0.036, click=True).run(note(0.49, 0.3, 60) + cc(0.99, 1, 5))
    assert [n for n in stage.notes if n.channel == 0] == [Heard(0.49, 0.79, 61)]
    assert stage.others == [(0.99, (0xB0, 1, 5))]


def test_instant_switches_at_the_bar_line_and_leaves_a_left_hand_alone():
    script = [*tune([72] * 5), *note(0.01, 0.2, 48), (0.7, Command("next"))]
    assert [pitch for _, pitch in Stage(mode="instant").run(script).onsets] == [73, 48, 73, 73, 73, 79]


def test_a_change_of_mode_neither_loses_nor_doubles_a_bar():
    script = [*BARS[:8], (1, Command("mode", "instant")), (5, Command("mode", "bar"))]
    assert Stage().run(script).onsets == [(2, 61), (2, 63), (4, 65), (8, 67)]


def test_trade_takes_turns():
    stage = Stage(mode="trade", trade_bars=2).run(BARS + cc(1, 1, 5))
    assert stage.onsets == [(4, 61), (6, 63), (12, 69), (14, 71)]
    assert stage.others == [(5, (0xB0, 1, 5))]
    assert {status.turn for status in stage.of(Status)} == {"play", "listen"}


def test_a_long_answer_is_not_silence_and_the_next_turn_starts_when_the_player_does():
    stage = Stage(mode="trade", trade_bars=5).run(note(0, 0.2, 60) + note(22.5, 0.2, 62), tail=30)
    assert stage.onsets == [(10, 61), (32.5, 63)]


def test_a_switch_during_the_answer_is_heard_from_the_next_bar_line():
    stage = Stage(mode="trade", trade_bars=2).run([*BARS[:4], (5, Command("next"))])
    assert stage.onsets == [(4, 61), (6, 69)]


def test_an_unfinished_turn_is_heard_on_leaving_trade_or_at_the_end():
    assert Stage(mode="trade").run([*BARS[:4], (3, Command("mode", "bar"))]).onsets == [(4, 61), (6, 63)]
    assert Stage(mode="trade").feed(BARS[:4]).finish().onsets == [(4, 61), (6, 63)]


def test_hold_loops_the_last_bars_while_style_and_amount_change():
    controls = [
        (5, Command("hold")),
        (11, Command("next")),
        (15, Command("amount", 0)),
        (19, Command("hold")),
    ]
    stage = Stage().run(BARS[:8] + controls)
    assert stage.onsets == [
        (2, 61),
        (4, 63),
        (6, 65),
        (8, 63),
        (10, 65),
        (12, 69),
        (14, 71),
        (16, 62),
        (18, 64),
    ]


def test_hold_pressed_just_after_the_line_still_catches_the_last_played_bars():
    stage = Stage().feed([*BARS[:4], (4.1, Command("hold"))]).until(11)
    assert stage.onsets == [(2, 61), (4, 63), (6, 61), (8, 63), (10, 61)]


def test_a_loop_ends_its_notes_and_its_pedal_even_if_the_player_has_not():
    script = [
        *note(0, 30, 60),
        *cc(0.5, 64, 127),
        (1, Command("hold")),
        *cc(2.5, 64, 0),
        (7, Command("hold")),
    ]
    stage = Stage(hold_bars=1, amount=0).run(script)
    assert stage.notes[:2] == [Heard(2, 4, 60), Heard(4, 6, 60)]
    assert (6.5, (0xB0, 64, 127)) in stage.others
    assert stage.others[-1] == (8, (0xB0, 64, 0))


def test_panic_ends_the_loop():
    stage = Stage().run([*BARS[:2], (1, Command("hold")), (5, Command("panic"))])
    assert stage.onsets == [(2, 61), (4, 61)]
    assert not stage.status.hold


def test_trade_answers_a_pickup_and_all_the_bars_after_it():
    phrase = tune([59, 60, 62, 64, 65, 67, 69, 71, 72], start=1.5)
    script = [*phrase, *note(7, 0.2, 80), *note(9.5, 0.2, 50)]
    stage = Stage(mode="trade", trade_bars=2, click=True).run(script)
    heard = [(n.start, n.pitch) for n in stage.notes if n.channel == 0]
    assert heard == [*((at + 4, data[1] + 1) for at, data in phrase[::2]), (13.5, 51)]


def test_trade_answers_the_cadence_of_a_phrase_that_begins_after_the_line():
    stage = Stage(mode="trade", trade_bars=1, click=True).run(tune([60, 62, 64, 65, 67], start=0.5))
    assert [n.pitch for n in stage.notes if n.channel == 0] == [61, 63, 65, 66]


def test_each_pass_of_a_held_loop_begins_with_the_bend_where_the_first_began():
    script = [*note(0, 1.9, 60), (1, (0xE0, 0, 90)), (1.5, Command("hold")), (1.98, (0xE0, 0, 64))]
    stage = Stage(hold_bars=1, amount=0).feed(script).until(6.5)
    assert [data[2] for at, data in stage.others if at <= 6][-2:] == [90, 64]
