"""A song that a front end plays in, and what the status tells it."""

from dataclasses import replace

from support.stage import BANK, Stage, cc, heard_notes, note, tune

from livestyle.engine.events import Notice, PedalEvent
from livestyle.engine.input.routes import Cast
from livestyle.engine.setup import Binding, Command

CAST = Cast(frozenset([0]), frozenset([1]), bare=True)


def lend(at, cast):
    return [(at, lambda engine, time_ns: engine.lend(time_ns, cast))]


def performed(script):
    return [(at, lambda engine, time_ns, m=m: engine.perform(time_ns, m and bytes(m))) for at, m in script]


def test_a_song_has_its_own_roles_and_the_users_come_back():
    stage = Stage(in_channels=(2,), bindings=(Binding("next", "note", 60),))
    song = performed([*note(0, 0.4, 60), *note(0, 0.4, 80, channel=1)])
    stage.run([*lend(0, CAST), *song, *lend(3, None), *note(4, 0.4, 70), *note(4, 0.4, 80, channel=1)])
    assert [(each.pitch, each.channel) for each in heard_notes(stage.out)] == [
        (61, 0),
        (80, 1),
        (70, 0),
        (81, 1),
    ]


def test_its_bar_line_comes_before_a_pickup():
    song = performed([(0, None), *note(1.5, 0.4, 60)])
    stage = Stage().feed([*lend(0, CAST), *song]).until(2.1)
    assert [event.bar for event in stage.events if event.event == "bar"] == [1]


def test_a_song_does_not_lead_the_tempo():
    song = performed(tune([60, 62, 64, 65] * 6, step=0.56))
    assert Stage(clock="follow").feed([*lend(0, CAST), *song]).status.bpm == 120


def test_its_end_silences_the_answer_and_a_held_loop():
    song = performed(tune([60, 62, 64, 65]))
    stage = Stage().run([*lend(0, CAST), *song, (1, Command("hold")), *lend(5.2, None)])
    assert max(each.end for each in heard_notes(stage.out)) == 5.2
    assert not stage.status.hold


def test_hold_is_looping_only_once_it_has_bars():
    stage = Stage().feed([(0, Command("hold"))]).until(5)
    assert (stage.status.hold, stage.status.looping) == (True, False)
    assert stage.feed(note(5, 0.4, 60)).until(7.1).status.looping


def test_leaving_trade_is_pending_until_the_bar_line():
    stage = Stage(mode="trade").feed([*tune([60, 62]), (1, Command("delay", "1bar"))])
    assert stage.status.pending_delay
    assert not stage.until(2.1).status.pending_delay


def test_a_broken_style_is_named():
    stage = Stage([BANK[0], None])
    stage.engine.reconfigure(stage.now_ns, replace(stage.engine.setup, bank=("up", "mine")), [BANK[0], None])
    stage.feed([(0, Command("style", 1))])
    assert stage.status.broken == ("mine",)
    assert "(mine) could not be loaded" in stage.of(Notice)[-1].text


def test_the_pedal_is_reported_when_it_passes_half_way():
    stage = Stage().run([*note(0, 0.4, 60), *cc(0.1, 64, 70), *cc(0.2, 64, 127), *cc(1, 64, 0)])
    moves = [(event.track, event.down) for event in stage.of(PedalEvent)]
    assert moves == [("played", True), ("played", False), ("restyled", True), ("restyled", False)]
