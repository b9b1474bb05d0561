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
    return round(60e9 / reader.read(frame, position(*where), RATE).quarter_ns, 6)


@pytest.mark.parametrize(
    ("meter", "stated_bpm"),
    [((6, 8), 240), ((6, 8), 120), ((6, 8), 80), ((2, 2), 60), ((2, 2), 120), ((4, 4), 120), ((4, 4), 240)],
)
def test_the_second_report_gives_the_true_tempo_and_it_stays(meter, stated_bpm):
    reader, frames = TransportReader(), [0, *range(256, 10 * RATE, 4096)]
    tempos = [quarter_bpm(reader, frame, frame / RATE * meter[1] / 2, meter, stated_bpm) for frame in frames]
    assert set(tempos[1:]) == {120}
    assert quarter_bpm(reader, 0, 0, meter, stated_bpm, clock_frame=11 * RATE) == 120  # after a rewind


@pytest.mark.parametrize("beat_ticks", [4, 48, 1920])
def test_ramps_steps_coarse_ticks_and_jumps_do_not_mislead_it(beat_ticks):
    reader, beats = TransportReader(), 0.0
    for cycle in range(4000):
        bpm = 60 + cycle / 50 if cycle < 2000 else 200 if cycle < 3000 else 100
        beats = {1000: 0, 2500: beats + 8}.get(cycle, beats)  # a pattern sequencer's frames run on
        assert quarter_bpm(reader, cycle * 256, beats, (4, 4), bpm, beat_ticks) == round(bpm, 6)
        beats += 256 / RATE * bpm / 60


@pytest.mark.parametrize(("meter", "bpm"), [((4, 3), 120), ((float("nan"), 4), 120), ((4, 4), 0)])
def test_a_position_that_makes_no_sense_leaves_only_the_seconds(meter, bpm):
    where = TransportReader().read(0, JackPosition(True, RATE, 0x10, 1, 1, 0, *meter, 1920, bpm, 0), RATE)
    assert (where.seconds, where.bar) == (1, None)
