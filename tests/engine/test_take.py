from support.stage import Stage, cc, note, pulses, tune

from livestyle.engine.setup import Command


def track(bars, name):
    return [(round(at, 3), *data[:2]) for bar in bars for at, data in getattr(bar, name)]


def attacks(bars, name):
    return [(at, pitch) for at, status, pitch in track(bars, name) if status == 0x90]


def test_bar_one_is_the_first_played_bar_and_has_no_clicks():
    stage = Stage(record=True, click=True, count_in_bars=1, thru=True, send_clock=True, latency_ms=30)
    bars = stage.feed(cc(1, 64, 127) + note(4.53, 2, 60) + cc(7.03, 64, 0)).finish().engine.take()
    assert track(bars, "played") == [(0, 0xB0, 64), (1, 0x90, 60), (5, 0x80, 60), (6, 0xB0, 64)]
    assert track(bars, "restyled") == [(0, 0xB0, 64), (1, 0x90, 61), (5, 0x80, 61), (6, 0xB0, 64)]
    assert (bars[0].start_quarters, str(bars[0].meter), bars[0].quarter_seconds) == (0, "4/4", 0.5)


def test_a_bar_is_handed_over_as_soon_as_it_has_been_heard():
    stage = Stage(record=True).feed(tune([60] * 11))
    assert len(stage.engine.take()) == 1
    assert attacks(stage.until(6).engine.take(), "restyled") == [(4 + i, 61) for i in range(4)]


def test_an_interrupted_take_still_gets_its_last_bars():
    stage = Stage(record=True).feed([*tune([60, 62, 64, 65, 67]), (2.5, (0x90, 69, 80))]).until(2.75)
    bars = stage.finish(cut=True).engine.take()
    assert stage.onsets == [(2, 61), (2.5, 63)]
    assert attacks(bars, "restyled") == [(i, p + 1) for i, p in enumerate([60, 62, 64, 65, 67, 69])]
    assert track(bars, "played")[-1] == (5.5, 0x80, 69)


def test_a_rushed_downbeat_stays_rushed_and_a_long_wait_is_shortened():
    bars = Stage(record=True).run(note(0, 0.2, 60) + note(1.975, 0.2, 62) + note(99.3, 0.2, 64)).engine.take()
    assert attacks(bars, "played") == [(0, 60), (3.95, 62), (24, 64)]


def test_trading_lines_the_answer_up_with_its_question():
    bars = Stage(record=True, mode="trade", trade_bars=2).run(tune([60, 62], step=2)).engine.take()
    assert attacks(bars, "restyled") == [(0, 61), (4, 63)]


def test_meter_and_tempo_are_kept_bar_by_bar():
    script = [*tune([60] * 7), (1, Command("meter", "3/4")), (3.5, Command("bpm", 60)), *note(4.5, 0.2, 60)]
    bars = Stage(record=True).run(script).engine.take()
    assert [(b.start_quarters, str(b.meter), b.quarter_seconds) for b in bars[:3]] == [
        (0, "4/4", 0.5),
        (4, "3/4", 0.5),
        (7, "3/4", 1),
    ]
    assert [at for at, _ in attacks(bars, "restyled")] == [0, 1, 2, 3, 4, 5, 6, 8]


def test_a_bar_cut_by_a_jump_is_filled_out():
    script = [(0, (0xFA,)), *pulses(0, 12), (1.49, (0xF2, 0, 0)), *tune([60, 62, 64]), *note(1.48, 0.2, 65)]
    bars = Stage(record=True).run(script).engine.take()
    assert attacks(bars, "played") == [(0, 60), (1, 62), (2, 64), (3.96, 65)]
    assert attacks(bars, "restyled") == [(0, 61), (1, 63), (2, 65), (3.96, 66)]


def test_overlapping_repeats_keep_their_lengths():
    bars = Stage(record=True).run(tune([60] * 3, length=0.52)).engine.take()
    assert [at for at, *_ in track(bars, "played")] == [0, 1, 1, 2, 2, 3.04]
