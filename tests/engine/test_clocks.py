"""Where bar lines come from."""

import math
import random

import pytest
from support.stage import Heard, Stage, cc, note, pulses, seconds_of, tune

from livestyle.engine.events import BarClosed, Beat, Status
from livestyle.engine.setup import Command
from livestyle.engine.time.clocks import Transport
from livestyle.music.meter import Meter

START, CONTINUE, STOP = (0xFA,), (0xFB,), (0xFC,)


def song_position(quarters):
    return (0xF2, round(quarters * 4) % 128, round(quarters * 4) // 128)


def lines(stage):
    return [(seconds_of(beat.time_ns), beat.bar) for beat in stage.of(Beat) if beat.beat == 1]


def jack(at, *where, **more):
    return [(at, lambda engine, now_ns: engine.transport(now_ns, Transport(*where, **more)))]


def rolling(start, seconds, bar=1, past=0.0, bpm=120, meter="4/4"):
    """JACK's position four times a second, with its ticks rounded down."""
    meter, script = Meter.parse(meter), []
    for i in range(round(seconds * 4)):
        bars, quarters = divmod(past + i / 4 * bpm / 60, meter.bar_quarters)
        script += jack(
            start + i / 4, True, 0, bar + int(bars), int(quarters * 1920) / 1920, meter, 60e9 / bpm
        )
    return script


def test_the_first_note_is_a_downbeat_and_so_is_the_first_after_four_silent_bars():
    stage = Stage().feed(note(0.3, 0.2, 60) + note(9, 0.2, 60) + note(19.1, 0.2, 60)).until(20)
    assert lines(stage) == [*((0.3 + 2 * i, i + 1) for i in range(9)), (19.1, 10)]
    assert stage.until(40).status.state == "waiting"
    assert stage.engine.deadline() is None


def test_a_held_key_is_not_silence():
    assert lines(Stage().feed(note(0, 13, 60) + note(13.5, 1, 62)).until(14.1))[-1] == (14, 8)


def test_the_click_marks_every_beat_and_keeps_the_bar_lines_through_silence():
    stage = Stage(click=True, meter=Meter(6, 8), bpm=60).feed(note(20.5, 0.2, 60)).until(22.9)
    assert stage.onsets[:3] == [(0, 76), (1, 77), (2, 76)]
    assert {n.channel for n in stage.notes if n.pitch != 61} == {9}
    assert [bar.bar for bar in stage.of(BarClosed)] == [11]


def test_a_count_in_clicks_only_until_bar_one_whose_downbeat_may_be_rushed():
    stage = Stage(count_in_bars=2, style="busy").run(note(3.975, 0.3, 60))
    assert stage.onsets == [*((i / 2, 77 if i % 4 else 76) for i in range(8)), (6, 60)]
    assert stage.of(BarClosed)[0].bar == 1


def test_the_bar_lines_of_a_count_in_wait_for_a_late_entry():
    assert Stage(count_in_bars=1).run(note(7, 0.2, 60)).of(BarClosed)[0].bar == 3


def test_taps_set_the_tempo_and_pending_notes_follow_it():
    stage = Stage().run([m for i in range(4) for m in cc(i * 0.6, 116, 127)] + note(3, 0.6, 60))
    assert stage.notes == [Heard(5.4, 6, 61)]
    assert stage.status.bpm == 100
    assert Stage().run([*tune([60, 62]), (2, Command("bpm", 60))]).onsets == [(2, 61), (3, 63)]


def test_sent_clock_starts_after_the_count_in_and_stops_at_the_end():
    stage = Stage(send_clock=True, count_in_bars=1, bpm=125).until(3.83).finish()
    sent = [(at, data[0]) for at, data in stage.others]
    assert [at for at, status in sent if status == 0xF8] == [round(i * 0.02, 4) for i in range(192)]
    assert sent[96:98] == [(1.92, 0xFA), (1.92, 0xF8)]
    assert sent[-1] == (3.83, 0xFC)


def test_a_change_of_meter_waits_for_the_bar_line_and_every_bar_is_heard_from_a_line():
    stage = Stage().run([*tune([60, 62, 64, 65, 67, 69, 71, 72]), (1, Command("meter", "3/4"))])
    assert lines(stage)[:4] == [(0, 1), (2, 2), (3.5, 3), (5, 4)]
    assert stage.onsets == [(2, 61), (2.5, 63), (3, 65), (3.5, 66), (3.5, 68), (4, 70), (4.5, 72), (5, 73)]


def test_the_felt_beat_stays_when_the_meter_turns_compound():
    stage = Stage(click=True).feed([(1, Command("meter", "6/8"))]).until(3.2)
    assert [start for start, _ in stage.onsets] == [0, 0.5, 1, 1.5, 2, 2.5, 3]


@pytest.mark.parametrize("clock", ["auto", "midi"])
def test_the_first_pulse_after_start_is_tick_zero_and_its_tempo_holds_at_once(clock):
    beat = 60 / 140
    script = [(0, START), *pulses(0.77, 12, 140), *tune([60, 62, 64], 0.77 + beat, beat, 0.2)]
    stage = Stage(clock=clock, lead=0.036).run(script)
    assert stage.onsets == [(round(0.77 + (5 + i) * beat, 4), pitch) for i, pitch in enumerate((61, 63, 65))]
    assert (stage.of(BarClosed)[0].bar, stage.of(BarClosed)[0].bpm) == (1, 140)


@pytest.mark.parametrize("click", [False, True])
@pytest.mark.parametrize("early", [0.005, 0.025])
def test_a_downbeat_rushed_ahead_of_start_is_beat_one(click, early):
    script = [(0.99, START), *pulses(1, 12), *note(1 - early, 0.3, 60)]
    stage = Stage(style="busy", click=click).run(script)
    assert [n.start for n in stage.notes if n.channel == 0] == [3]
    assert stage.of(BarClosed)[0].bar == 1


def test_jitter_moves_neither_the_notes_nor_the_display_much():
    rng = random.Random(1)
    clock = [(at + rng.uniform(-4e-3, 4e-3), data) for at, data in pulses(1, 132, 120)]
    stage = Stage(lead=0.036).feed([(0, START), *clock, *tune([60] * 120, 1)]).until(66)
    assert max(abs(start - 3 - i / 2) for i, (start, _) in enumerate(stage.onsets)) < 0.005
    later = stage.events[stage.events.index(stage.of(BarClosed)[0]) :]
    assert {event.bpm for event in later if isinstance(event, Status)} <= {120}


@pytest.mark.parametrize(
    ("bpm_at", "tolerance"),
    [
        (lambda q: 100 + q, 0.004),
        (lambda q: 120 if q < 20 else 150, 0.012),
        (lambda q: 120 if q < 20 else 70, 0.02),
    ],
)
def test_output_keeps_to_the_pulses_through_ramps_and_steps(bpm_at, tolerance):
    times = [1.0]
    for pulse in range(48 * 24):
        times.append(times[-1] + 2.5 / bpm_at(pulse / 24))
    beats = times[::24]
    script = [
        (0, START),
        *((at, (0xF8,)) for at in times),
        *(m for at in beats[:40] for m in note(at, 0.1, 60)),
    ]
    heard = Stage(lead=0.036).run(script).notes
    assert max(abs(n.start - at) for n, at in zip(heard, beats[4:44], strict=True)) < tolerance


def test_a_tempo_between_two_figures_does_not_flicker():
    rng = random.Random(1)
    wobbling = [(at + rng.uniform(0, 4e-3), data) for at, data in pulses(0, 64, bpm=100.5)]
    stage = Stage().feed([(0, (0xFA,)), *wobbling[:192]])
    seen = len(stage.of(Status))
    assert len({status.bpm for status in stage.feed(wobbling[192:]).of(Status)[seen - 1 :]}) == 1


def test_an_hour_of_jittery_clock_does_not_drift():
    rng = random.Random(2)
    stage, beat = Stage(bpm=41), 60 / 41.3
    stage.feed([(0, START)])
    for at, data in pulses(0, 2480, 41.3):
        stage.engine.receive(stage.now_ns + round((at + rng.uniform(0, 4e-3)) * 1e9), bytes(data))
    last = stage.until(2480 * beat - 0.1).of(Beat)[-1]
    assert (last.bar, last.beat) == (620, 4)
    assert seconds_of(last.time_ns) == pytest.approx(2479 * beat, abs=0.005)


@pytest.mark.parametrize("pulses_while_stopped", [False, True])
@pytest.mark.parametrize("position", [[], [(4, song_position(2))]])
def test_stop_plays_out_and_continue_picks_up_where_it_was(pulses_while_stopped, position):
    script = [(0, START), *pulses(0, 2), *tune([60, 62]), (0.99, STOP), *position]
    script += pulses(1, 8) if pulses_while_stopped else []
    script += [(5.2, CONTINUE), *pulses(5.21, 10), *tune([64, 65, 67], 5.21)]
    stage = Stage().feed(script).until(10.2)
    assert stage.onsets == [(2, 61), (2.5, 63), (7.21, 65), (7.71, 66), (8.21, 68)]
    assert [(beat.bar, beat.beat) for beat in stage.of(Beat)][:5] == [(1, 1), (1, 2), (1, 3), (1, 4), (2, 1)]
    assert {status.bpm for status in stage.of(Status)} == {120}
    assert "stopped" in {status.state for status in stage.of(Status)}


def test_the_bar_lines_follow_a_loop_of_seven_beats():
    script = [(0, START), *pulses(0, 21), (3.49, song_position(0)), (6.99, song_position(0))]
    stage = Stage().run(script + tune(range(60, 74), length=0.35) + note(3.375, 0.1, 90))
    assert lines(stage)[:6] == [(0, 1), (2, 2), (3.5, 1), (5.5, 2), (7, 1), (9, 2)]
    assert stage.onsets == sorted([(5.375, 91), *((2 + i / 2, 61 + i) for i in range(14))])


def test_a_loop_of_whole_bars_only_renumbers_them():
    stage = Stage().feed([(0, START), *pulses(0, 16), (3.99, song_position(0)), *tune([60] * 16)]).until(7.97)
    assert [bar.bar for bar in stage.of(BarClosed)] == [1, 2, 1, 2]


@pytest.mark.parametrize(("on_stop", "count"), [("play", 8), ("cut", 4)])
def test_stop_right_after_the_last_note(on_stop, count):
    stage = Stage(on_stop=on_stop).run([(0, START), *pulses(0, 7.9), *tune([60] * 8), (3.95, STOP)])
    assert stage.onsets == [(2 + i / 2, 61) for i in range(count)]


def test_stop_lifts_the_pedal_once_the_last_bar_has_been_heard():
    stage = Stage().run([(0, START), *pulses(0, 2), *cc(0.5, 64, 127), (0.99, STOP)])
    assert stage.others == [(2.5, (0xB0, 64, 127)), (2.99, (0xB0, 64, 0))]


def test_a_clock_that_dies_leaves_its_tempo_and_may_come_back():
    script = [(0, START), *pulses(0, 4, 100), *pulses(4.8, 6, 100), *tune([60] * 10, 0, 0.6)]
    stage = Stage().feed(script).until(8.39)
    assert stage.onsets == [(round(2.4 + i * 0.6, 4), 61) for i in range(10)]
    assert lines(stage) == [(0, 1), (2.4, 2), (4.8, 3), (7.2, 4)]
    assert "without a Stop" in stage.notices and "100 bpm" in stage.notices and "back" in stage.notices


def test_pulses_with_no_start_give_the_tempo():
    stage = Stage().run(pulses(0, 12, 100) + note(1.1, 0.2, 60))
    assert stage.onsets == [(3.5, 61)]


@pytest.mark.parametrize("clock", ["internal", "follow"])
def test_an_inside_clock_ignores_transports(clock):
    stray = [(0.7, START), *pulses(0.7, 2, 200), (1.4, STOP), *rolling(0.2, 1, bpm=77)]
    alone, beside = (Stage(clock=clock, on_stop="cut").run(tune([60, 62]) + more) for more in ([], stray))
    assert (
        beside.onsets
        == alone.onsets
        == [(pytest.approx(2, abs=0.05), 61), (pytest.approx(2.5, abs=0.05), 63)]
    )


def test_jack_transport_gives_bar_tempo_and_meter():
    script = rolling(1, 6, bar=5, past=1.5, bpm=90, meter="3/4") + tune([60, 62, 64], 2, 2 / 3)
    stage = Stage(lead=0.036).feed(script).until(7)
    assert stage.onsets == [(4, 61), (4.6667, 63), (5.3333, 65)]
    assert lines(stage) == [(2, 6), (4, 7), (6, 8)]
    assert (stage.status.clock, stage.status.meter, stage.status.bpm) == ("jack", "3/4", 90)


def test_jack_transport_changes_meter_locates_and_stops():
    script = rolling(0, 2) + rolling(2.005, 2, bar=2, past=0.01, meter="3/4") + rolling(4, 1, bar=9, past=3)
    stage = Stage().run(script + jack(5, False, 0) + tune([60] * 10))
    assert lines(stage) == [(0, 1), (2, 2), (2.005, 2), (3.5, 3), (4.5, 10)]  # again, in the new meter
    assert [bar.meter for bar in stage.of(BarClosed)] == ["4/4", "3/4", "3/4", "4/4", "4/4"]
    assert len(stage.notes) == 10
    assert stage.status.state == "stopped"


def test_jack_transport_with_no_master_counts_from_zero_at_the_set_tempo():
    assert lines(Stage(bpm=60).feed(jack(1, True, 7.0)).until(7)) == [(2, 3), (6, 4)]


def test_jack_bars_outrank_a_midi_clock_made_from_them():
    stage = Stage().feed([*rolling(0, 4, meter="3/4"), (0.004, START), *pulses(0.005, 8)]).until(4)
    assert lines(stage) == [(0, 1), (1.5, 2), (3, 3)]


@pytest.mark.parametrize("drift", [-0.08, 0.08])
@pytest.mark.parametrize("seed", range(3))
def test_follow_stays_with_a_drifting_player(drift, seed):
    rng, rate = random.Random(seed), drift / 16
    rhythms = [(0, 1, 2, 3), (0, 1.5, 2), (0, 0.5, 1, 1.5, 2, 3), (0, 2, 2.75, 3), (0.5, 1, 2.5)]
    bars = [0] + [bar + beat / 4 for bar in range(16) for beat in rng.choice(rhythms) if bar or beat]
    times = [1 + 2 * math.log1p(rate * at) / rate + rng.gauss(0, 0.02) for at in bars]
    stage = Stage(clock="follow", lead=0.036).run([m for at in times for m in note(at, 0.08, 60)])
    errors = [abs(at - 1 - 2 * math.log1p(rate * (bar - 1)) / rate) for at, bar in lines(stage)[:16]]
    assert sum(error < 0.07 for error in errors) >= 15
