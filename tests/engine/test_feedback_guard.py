import pytest
from support.stage import Stage, note, ns, seconds_of, tune

from livestyle.engine.input.feedback_guard import FeedbackGuard
from livestyle.engine.setup import Command

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]


def with_echo(stage, script, seconds, trip=0.011):
    """Feed the output back, on another channel, as a monitoring track does."""
    script, returned = sorted(script), len(stage.out)
    for step in range(round(seconds_of(stage.now_ns) * 200), round(seconds * 200)):
        script += [(seconds_of(at) + trip, (d[0] & 0xF0 | 2, *d[1:])) for at, d in stage.out[returned:]]
        returned, now = len(stage.out), step / 200
        stage.feed([m for m in script if m[0] <= now]).until(now)
        script = [m for m in script if m[0] > now]
    return stage


@pytest.mark.parametrize("lead", [0, 0.036])
def test_an_echo_is_named_and_broken_and_the_player_is_still_heard(lead):
    script = tune(SCALE, step=0.25, length=0.2) + tune([40], start=10)
    stage = with_echo(Stage(lead=lead), script, 20)
    assert "coming back" in stage.notices
    assert [(start, pitch) for start, pitch in stage.onsets if start > 6] == [(12, 41)]


@pytest.mark.parametrize("setup", [{"thru": True}, {"mode": "instant"}, {"mode": "instant", "amount": 0}])
def test_fast_feedback_is_broken_too(setup):
    stage = with_echo(Stage(**setup), tune([60]), 12)
    assert "coming back" in stage.notices
    assert stage.notes[-1].end < 5


@pytest.mark.parametrize("pitches", [[64], [64, 64, 65, 67]])
@pytest.mark.parametrize("unchanged", [Command("bypass"), Command("amount", 0)])
def test_a_loop_of_unchanged_notes_is_named_and_broken(unchanged, pitches):
    stage = with_echo(Stage(lead=0.036), [(-0.001, unchanged), *tune(pitches)], 24)
    assert "coming back" in stage.notices
    assert len(stage.notes) <= 12 and stage.notes[-1].end < 18


@pytest.mark.parametrize(("bpm", "marks"), [(120, 0), (119.6, 3)])
def test_a_sequencer_that_repeats_its_bar_in_bypass_loses_no_note_and_is_marked_only_once(bpm, marks):
    stage = Stage(amount=0).run(tune([60, 62, 64, 65] * 16, step=60 / bpm, length=0.3))
    velocities = [data[2] for _, data in stage.out if data[0] == 0x90]
    assert (len(velocities), stage.notices) == (64, "")
    assert sorted(abs(velocity - 80) for velocity in velocities if velocity != 80) == [1] * marks


@pytest.mark.parametrize(("velocity", "marked"), [(1, 2), (127, 126)])
def test_a_mark_is_still_a_note_at_either_end_of_the_velocities(velocity, marked):
    script = [m for n in range(16) for m in note(n * 0.502, 0.3, 60, velocity=velocity)]
    assert {data[2] for _, data in Stage(amount=0).run(script).out if data[0] == 0x90} == {velocity, marked}


def test_a_player_who_copies_the_answer_by_hand_is_no_loop():
    guard = FeedbackGuard()
    for n in range(32):
        data = bytes((0x90, 60 + n, 80))
        guard.sent(ns(n / 2), data, changed=True, at_once=False)
        assert not guard.is_echo(ns(n / 2 + 0.03 * (n % 3)), data)


def test_the_guard_lifts_when_the_loop_is_mended():
    stage = with_echo(Stage(), tune(SCALE, step=0.25, length=0.2), 8)
    stage.engine.advance(ns(8))
    stage.run(tune(SCALE, 8) + tune([pitch + 1 for pitch in SCALE[-2:]], 13.011))
    assert [pitch for start, pitch in stage.onsets if start > 14] == [73, 74]


@pytest.mark.parametrize("setup", [{"amount": 0}, {}, {"thru": True}, {"mode": "instant", "amount": 0}])
def test_a_repeated_bar_is_not_an_echo(setup):
    stage = Stage(**setup).run(tune([60, 60, 64, 64] * 32, step=0.125, length=0.1))
    assert not stage.notices
    assert len(stage.notes) == (256 if "thru" in setup else 128)
