"""The tempo is taken from how JACK's position advances, whichever note the master counts."""

import pytest

from livestyle.live.jack_transport import JackPosition, TransportReader

RATE = 48_000


def position(frame, beats, meter, stated_bpm, beat_ticks=1920):
    whole, ticks = divmod(int(beats * beat_ticks), beat_ticks)
    bar, beat = divmod(whole, meter[0])
    return JackPosition(True, frame, 0x10, bar + 1, beat + 1, ticks, *meter, beat_ticks, stated_bpm, 0)


def quarter_bpm(reader, *where, clock_frame=None):
    frame = where[0] if clock_frame is None else clock_frame
    return [round(60e9 / found.quarter_ns, 6) for _, found in reader.read(frame, position(*where), RATE)]


@pytest.mark.parametrize(
    ("meter", "stated_bpm"),
    [((6, 8), 240), ((6, 8), 120), ((6, 8), 80), ((2, 2), 60), ((2, 2), 120), ((4, 4), 120), ((4, 4), 240)],
)
def test_the_true_tempo_is_found_at_once_and_stays(meter, stated_bpm):
    reader, frames = TransportReader(), [0, *range(256, 10 * RATE, 4096)]
    tempos = [quarter_bpm(reader, frame, frame / RATE * meter[1] / 2, meter, stated_bpm) for frame in frames]
    assert tempos[:2] == ([[stated_bpm], [120]] if meter == (4, 4) else [[], [120, 120]])
    assert tempos[2:] == [[120]] * len(frames[2:])
    assert quarter_bpm(reader, 0, 0, meter, stated_bpm, clock_frame=11 * RATE) == [120]  # after a rewind


@pytest.mark.parametrize("beat_ticks", [4, 48, 1920])
def test_ramps_steps_coarse_ticks_and_jumps_do_not_mislead_it(beat_ticks):
    reader, beats = TransportReader(), 0.0
    for cycle in range(4000):
        bpm = 60 + cycle / 50 if cycle < 2000 else 200 if cycle < 3000 else 100
        beats = {1000: 0, 2500: beats + 8}.get(cycle, beats)  # a pattern sequencer's frames run on
        assert quarter_bpm(reader, cycle * 256, beats, (4, 4), bpm, beat_ticks) == [round(bpm, 6)]
        beats += 256 / RATE * bpm / 60


def test_a_position_that_was_true_some_frames_ago_is_brought_up_to_date():
    stale = position(RATE, 1, (4, 4), 120)._replace(valid=0x50, bbt_offset=12_000)
    assert TransportReader().read(0, stale, RATE)[0][1].bar_quarters == 1.5


def test_the_tempo_of_a_stopped_song_in_6_8_is_unknown_until_it_has_rolled():
    stopped = position(0, 0, (6, 8), 120)._replace(rolling=False)
    assert TransportReader().read(0, stopped, RATE)[0][1].quarter_ns is None


def as_ardour_7(frame, quarters, meter):
    """Ardour 7.3 at 120 quarters a minute, as it was recorded from a real server."""
    ticks, beat_ticks = round(quarters * 1920), 1920 * 4 // meter[1]
    beats = (ticks + 1920) // beat_ticks if meter[1] == 2 else ticks // beat_ticks
    (bar, beat), tick = divmod(beats, meter[0]), ticks % min(beat_ticks, 1920)
    bar_start_tick = (beats * beat_ticks + tick) // 4 * meter[1] * 1920 - beat * 1920 - tick
    return JackPosition(True, frame, 0x10, bar + 1, beat + 1, tick, *meter, 1920, 120, 0, bar_start_tick)


def test_the_stand_in_for_ardour_gives_what_was_recorded():
    recorded = [((6, 8), 77_312, (2, 1, 425, 23_746_135)), ((2, 2), 77_056, (2, 1, 404, 7_760_236))]
    for meter, frame, fields in recorded:
        found = as_ardour_7(frame, frame / 24_000, meter)
        assert (found.bar, found.beat, found.tick, found.bar_start_tick) == fields


@pytest.mark.parametrize("meter", [(6, 8), (2, 2), (3, 2), (4, 4), (7, 16)])
@pytest.mark.parametrize(("first_frame", "shift_quarters"), [(0, 0), (30_000, 0), (4096, 1)])
def test_ardour_7s_ticks_are_mended(meter, first_frame, shift_quarters):
    """With a shift, as after a change of tempo, the frame is no guide, and it may take a quarter note."""
    reader, bar_quarters = TransportReader(), meter[0] * 4 / meter[1]
    for frame in (first_frame, *range(first_frame + 256, 10 * RATE, 4096)):
        for at, found in reader.read(frame, as_ardour_7(frame, frame / 24_000 + shift_quarters, meter), RATE):
            if at >= shift_quarters * 28_000:
                quarters = (found.bar - 1) * bar_quarters + found.bar_quarters
                assert quarters == pytest.approx(at / 24_000 + shift_quarters, abs=0.001)
                assert found.quarter_ns == pytest.approx(5e8)


@pytest.mark.parametrize(("meter", "bpm"), [((4, 3), 120), ((float("nan"), 4), 120), ((4, 4), 0)])
def test_a_position_that_makes_no_sense_leaves_only_the_seconds(meter, bpm):
    [(_, where)] = TransportReader().read(
        0, JackPosition(True, RATE, 0x10, 1, 1, 0, *meter, 1920, bpm, 0), RATE
    )
    assert (where.seconds, where.bar) == (1, None)
