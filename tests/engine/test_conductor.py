"""The conductor alone: which clock leads, the length of a loop, and the recent past."""

import random

import pytest

from livestyle.engine.setup import Setup
from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.conductor import Conductor
from livestyle.engine.time.history import KEPT_QUARTERS, TempoHistory
from livestyle.music.meter import Meter
from livestyle.music.timeline import TempoMap, Timeline

PULSE, START, CONTINUE, STOP = b"\xf8", b"\xfa", b"\xfb", b"\xfc"


def conductor(**setup):
    return Conductor(Setup(**setup), 0, lambda notice: None)


def report(leader, quarters, bar, past=0.0, meter="4/4", clock="host"):
    """A transport at 120 bpm."""
    where = Transport(True, 0, bar, past, Meter.parse(meter), 5e8, clock)
    return leader.transport(round(quarters * 5e8), where)


@pytest.mark.parametrize(
    ("choice", "heard"),
    [("auto", {"jack", "host"}), ("jack", {"jack"}), ("link", {"link"}), ("midi", set()), ("follow", set())],
)
def test_each_choice_of_clock_hears_only_its_own(choice, heard):
    clocks = ("jack", "host", "link")
    assert {clock for clock in clocks if report(conductor(clock=choice), 1, 1, clock=clock)} == heard


def test_bars_lead_pulses_and_pulses_lead_bare_seconds():
    leader, sources = conductor(), []
    leader.midi_clock(0, START)
    for hear in [
        lambda: leader.transport(0, Transport(True, 0)),
        lambda: leader.midi_clock(0, PULSE),
        lambda: leader.transport(1, Transport(True, 0)),
        lambda: report(leader, 0.01, 1),
        lambda: leader.midi_clock(20_000_000, PULSE),
        lambda: leader.midi_clock(20_000_001, STOP),
    ]:
        hear()
        sources.append(leader.source)
    assert (sources, leader.state) == (["jack", "midi", "midi", "host", "host", "host"], "running")


def test_midi_clock_is_ignored_while_we_send_our_own():
    leader = conductor(send_clock=True)
    assert [leader.midi_clock(0, data) for data in (START, PULSE)] == [None, None]
    assert leader.source == "internal"


def test_pulses_that_nobody_asked_for_are_named_once_and_forgotten_when_they_end():
    notices = []
    leader = Conductor(Setup(), 0, notices.append)
    for pulse in range(48):
        leader.midi_clock(pulse * 25_000_000, PULSE)
    assert ["--clock internal ignores it" in notice.text for notice in notices] == [True]
    assert (leader.first_bar(2.1, 1), leader.source)[1] == "midi"
    assert (leader.first_bar(8, 1), leader.source)[1] == "internal"


def test_a_running_transport_keeps_its_tempo_until_another_clock_is_chosen():
    leader, tempos = conductor(), []
    report(leader, 0, 1)
    for setup in (Setup(bpm=60), Setup(bpm=60, clock="internal")):
        leader.configure(setup)
        leader.set_tempo(1, setup.meter)
        tempos.append((leader.source, leader.shown_bpm(setup.meter)))
    assert tempos == [("host", 120), ("internal", 60)]


@pytest.mark.parametrize(
    ("clock", "ahead", "moved"), [("jack", 5e-4, 0), ("jack", 0.01, 0.01), ("link", 5e-4, 5e-4)]
)
def test_a_transport_that_drifts_is_followed_but_rounded_ticks_are_not(clock, ahead, moved):
    leader = conductor(clock=clock)
    report(leader, 0, 1, clock=clock)
    assert report(leader, 4, 2, ahead, clock=clock) is None
    assert leader.timeline.quarters(2 * 10**9) == pytest.approx(4 + moved)


@pytest.mark.parametrize("quarter_ns", [1.0, 1e15, float("nan")])
def test_a_senseless_tempo_leaves_the_set_one(quarter_ns):
    leader = conductor(bpm=90)
    leader.transport(0, Transport(True, 0, 1, 0, Meter(), quarter_ns))
    assert leader.shown_bpm(Meter()) == 90


def test_a_wrap_tells_the_length_of_the_loop_even_when_playing_began_inside_it():
    leader = conductor()
    assert report(leader, 0, 7).pass_quarters is None
    assert report(leader, 7.9, 8, 3.9) is None
    wrap = report(leader, 8.0104, 5, 0.01)  # with its ticks rounded down
    assert (wrap.line, wrap.number, wrap.pass_quarters) == (8, 5, 16)
    assert report(leader, 24, 5).pass_quarters == 16


def test_a_loop_may_hold_changes_of_meter():
    leader = conductor()
    report(leader, 0, 1)
    report(leader, 8, 3, meter="3/4")
    report(leader, 14, 5, meter="7/8")
    assert report(leader, 17.5, 2).pass_quarters == 13.5


def test_a_jump_forward_or_a_fresh_start_is_no_loop():
    leader = conductor()
    report(leader, 0, 1)
    assert report(leader, 4, 9).pass_quarters is None
    leader.transport(4 * 10**9, Transport(False, 0, clock="host"))
    assert report(leader, 12, 1).pass_quarters is None


@pytest.mark.parametrize("wrap", [[b"\xf2\0\0"], [START], [STOP, b"\xf2\0\0", CONTINUE]])
def test_a_midi_loop_is_measured_in_whole_pulses_through_jitter(wrap):
    leader, rng, cues = conductor(), random.Random(1), []
    leader.midi_clock(0, START)
    for pulse in range(22 * 24):
        time_ns = round(10**9 + pulse * 5e8 / 24 + rng.uniform(-2e6, 2e6))
        for data in wrap if pulse and pulse % (7 * 24) == 0 else ():
            leader.midi_clock(time_ns - 1, data)
        cues.append(leader.midi_clock(time_ns, PULSE))
    assert [cue.pass_quarters for cue in cues if cue] == [None, 7, 7, 7]


def test_the_last_64_bars_keep_their_times_through_changes_of_tempo():
    rng = random.Random(1)
    tempos = [(quarters, rng.uniform(3e8, 9e8)) for quarters in range(0, 2000, 3)]
    true, leader = TempoMap.from_tempos(tempos), conductor()
    for quarters, quarter_ns in tempos:
        leader.transport(true.time_ns(quarters), Transport(True, 0, 1, quarters, Meter(), quarter_ns))
    for quarters in (2005 - step * 0.37 for step in range(720)):
        assert leader.timeline.time_ns(quarters) == pytest.approx(true.time_ns(quarters), abs=100)
        assert leader.timeline.quarters(true.time_ns(quarters)) == pytest.approx(quarters, abs=1e-6)


def test_corrections_keep_the_past_in_order_and_leave_a_steady_stretch_alone():
    history, rng = TempoHistory(Timeline(0, 0, 5e8)), random.Random(2)
    for step in range(200):
        time_ns = 50 * 10**9 + step * 10**7
        wrong = history.quarters(time_ns) + rng.uniform(-0.1, 0.1)
        history.change(time_ns, Timeline(time_ns, wrong, rng.uniform(4e8, 6e8)))
    times_ns = [history.time_ns(99 + step / 500) for step in range(4000)]
    assert times_ns == sorted(times_ns)
    assert history.time_ns(90) == 45 * 10**9


def test_the_memory_of_tempos_stays_flat():
    history = TempoHistory(Timeline(0, 0, 5e8))
    for step in range(8 * KEPT_QUARTERS):
        history.change(step * 5 * 10**8, history.present.with_tempo(step * 5 * 10**8, 5e8 + step % 2))
    assert len(history) < 1.3 * KEPT_QUARTERS
    for time_ns in range(history.present.origin_ns, history.present.origin_ns + 5 * 10**8, 10**5):
        history.change(time_ns, history.present.with_tempo(time_ns, 5e8 + time_ns % 7))
    assert len(history) < 1.3 * KEPT_QUARTERS + 200
