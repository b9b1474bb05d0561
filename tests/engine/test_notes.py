"""What happens to notes and controllers, at 120 bpm in 4/4: a bar is two seconds."""

import pytest
from support.stage import Heard, Stage, broken, cc, note, ns, preset, seconds_of, tune

from livestyle.engine.events import BarClosed, NoteEvent, to_json
from livestyle.engine.setup import Command
from livestyle.music.meter import Meter


@pytest.mark.parametrize("lead", [0, 0.036])
def test_a_bar_comes_back_restyled_one_bar_later(lead):
    stage = Stage(lead=lead).run(tune([60, 62, 64, 65, 67], start=0.3))
    assert stage.notes == [
        Heard(2.3, 2.7, 61),
        Heard(2.8, 3.2, 63),
        Heard(3.3, 3.7, 65),
        Heard(3.8, 4.2, 66),
        Heard(4.3, 4.7, 68),
    ]


@pytest.mark.parametrize(
    ("meter", "seconds"), [("3/4", 1.5), ("2/2", 2), ("6/8", 1), ("12/8", 2), ("3/8", 0.75), ("7/8", 1.75)]
)
def test_the_delay_is_one_written_bar(meter, seconds):
    assert Stage(meter=Meter.parse(meter)).run(note(0, 0.2, 60)).onsets == [(seconds, 61)]


def test_output_is_handed_over_a_lead_early_and_no_earlier():
    stage = Stage(lead=0.03).feed(note(0, 0.4, 60))
    assert stage.until(1.9699).out == []
    assert stage.until(1.97).out == [(ns(2), bytes((0x90, 61, 80)))]


@pytest.mark.parametrize("latency_ms", [-20, 20, 200])
def test_the_latency_trim_moves_every_note(latency_ms):
    stage = Stage(lead=0.036, latency_ms=latency_ms).run(tune([60] * 20, step=0.125, length=0.1))
    assert [start for start, _ in stage.onsets] == [
        round(2 + i / 8 - latency_ms / 1000, 4) for i in range(20)
    ]


@pytest.mark.parametrize("lead", [0, 0.036])
@pytest.mark.parametrize("how", [Command("amount", 0), Command("bypass")])
def test_unrestyled_output_is_the_input_exactly(lead, how):
    script = note(0, 0.3131, 60) + note(1.9471, 2.5, 64, velocity=3) + note(1.95, 0, 40) + cc(1.99, 1, 5)
    script += [(3, (0x91, 70, 9)), (3.3, (0x91, 70, 0)), (3.4, (0x92, 70, 9)), (3.5, (0x82, 70, 55))]
    script += [(3.6, (0xF0, 1, 2, 3, 0xF7)), (3.7, (0xA0, 64, 30))]
    stage = Stage(lead=lead).feed([(0, how)]).run(script)
    assert stage.out == [(ns(at + 2), bytes(data)) for at, data in sorted(script, key=lambda m: m[0])]


@pytest.mark.parametrize("change", [Command("style", "fifth"), Command("key", "F#"), Command("bypass")])
def test_the_pitch_that_was_sent_is_the_one_released(change):
    assert Stage().run([*note(0, 5, 60), (2.5, change)]).notes == [Heard(2, 7, 61)]


def test_two_pitches_that_become_one_do_not_cut_each_other():
    script = note(0, 0.55, 60) + note(0.5, 0.5, 62)
    assert Stage(style="flat").run(script).notes == [Heard(2, 2.5, 72), Heard(2.5, 3, 72)]
    assert Stage(style="flat", mode="instant").run(script).notes == [Heard(0, 0.5, 72), Heard(0.5, 1, 72)]


@pytest.mark.parametrize("overlap", [0, 1e-9, 0.02])
def test_sixteen_legato_repeats_all_sound(overlap):
    stage = Stage(amount=0).run(tune([60] * 16, step=0.25, length=0.25 + overlap))
    assert stage.notes[:-1] == [Heard(2 + i / 4, 2.25 + i / 4, 60) for i in range(15)]
    assert [data[0] for _, data in stage.out] == [0x90, 0x80] * 16


def test_velocity_zero_a_stray_release_and_a_double_strike():
    script = [(0, (0x80, 50, 0)), (0, (0x90, 60, 80)), (0.4, (0x90, 60, 0))]
    script += [(0.5, (0x90, 64, 80)), (1, (0x90, 64, 80)), (1.5, (0x80, 64, 0))]
    assert Stage().run(script).notes == [Heard(2, 2.4, 61), Heard(2.5, 3, 65), Heard(3, 3.5, 65)]


@pytest.mark.parametrize(
    "junk", [b"", b"\x90", b"\x90\x3c", b"\x90\xc8\x40", b"\x3c\x40", b"\xf0\x01", b"\xfe"]
)
def test_junk_is_ignored(junk):
    assert Stage().run([(0, junk)]).out == []


@pytest.mark.parametrize("lead", [0, 0.036])
def test_a_rushed_downbeat_is_beat_one_and_a_written_32nd_is_not(lead):
    stage = Stage(style="busy", lead=lead).run(note(0, 0.2, 60) + note(3.975, 0.2, 64))
    assert (6, 64) in stage.onsets
    stage = Stage(lead=lead).run([*note(0, 0.2, 60), *note(1.9375, 0.05, 64), (2.5, Command("next"))])
    assert stage.onsets == [(2, 61), (3.9375, 65)]


@pytest.mark.parametrize("spread", [0, 0.01, -0.01, 0.075, -0.075])
def test_only_the_top_of_a_chord_is_restyled(spread):
    starts = [0.5 + i * spread for i in range(4)]
    script = note(0, 0.2, 71) + [
        m for at, p in zip(starts, (48, 55, 64, 72), strict=True) for m in note(at, 0.8, p)
    ]
    expected = [(round(at + 2, 4), p) for at, p in zip(starts, (48, 55, 64, 73), strict=True)]
    assert Stage().run(script).onsets == sorted([(2, 72), *expected])


def test_a_left_hand_passes_unchanged_even_while_the_right_rests():
    left = tune([48, 55, 52, 55] * 4, step=0.25, length=0.24)
    right = note(0, 0.9, 72) + note(1, 1.4, 76) + note(3.5, 0.4, 74)
    heard = Stage().run(left + right).notes
    assert [n.pitch for n in heard if n.pitch > 60] == [73, 77, 75]
    assert [n for n in heard if n.pitch < 60] == Stage(amount=0).run(left).notes


def test_a_bass_note_that_comes_first_is_held_under_the_melody():
    stage = Stage().run(note(0, 1.9, 48) + tune([72, 74], 0.5))
    assert stage.notes == [Heard(2, 3.9, 48), Heard(2.5, 2.9, 73), Heard(3, 3.4, 75)]


def test_a_bass_note_is_held_under_quick_notes_too():
    stage = Stage().run(note(0, 0.2, 62) + note(0.1, 1.8, 40) + tune([66, 69, 66], 0.25, 0.25, 0.2))
    assert Heard(2.1, 3.9, 40) in stage.notes and [p for _, p in stage.onsets] == [63, 40, 67, 70, 67]


def test_a_left_hand_that_leads_in_is_known_once_the_right_joins_it():
    left = tune([48, 55, 52, 55] * 2, step=0.25, length=0.24)
    heard = Stage().run(left + tune([72, 74], 1, length=0.49)).onsets
    assert [p for _, p in heard if p < 60] == [48, 55, 52, 55] * 2
    assert [p for _, p in heard if p > 60] == [73, 75]


def test_a_double_stop_is_no_left_hand():
    script = note(0, 0.4, 74) + note(0, 0.4, 67) + tune([62, 62, 62], 0.5)
    assert [pitch for _, pitch in Stage().run(script).onsets] == [67, 75, 63, 63, 63]


def test_legato_grace_notes_and_leaps_are_all_melody():
    script = (
        tune([72, 60, 67, 48, 50, 74, 72], step=0.25, length=0.3) + note(2, 0.04, 77) + note(2.03, 0.5, 76)
    )
    assert [pitch for _, pitch in Stage().run(script).onsets] == [73, 61, 68, 49, 51, 75, 73, 78, 77]


def test_drums_other_channels_and_keys_below_the_split_pass_or_are_dropped():
    script = note(0, 0.4, 60) + note(0.5, 0.1, 81, 9) + note(1, 0.4, 59) + note(1.5, 0.3, 70, 3)
    assert [p for _, p in Stage().run(script).onsets] == [61, 81, 60, 71]
    assert [p for _, p in Stage(split=60, in_channels=(1,)).run(script).onsets] == [61, 81, 59, 70]
    assert Stage(split=60, in_channels=(1,), accompaniment="drop").run(script).onsets == [(2, 61)]


def test_the_melody_and_its_expression_can_move_to_another_channel():
    stage = Stage(out_channel=5).run(note(0, 1, 60) + note(0, 1, 48) + cc(0.5, 1, 9))
    assert stage.notes == [Heard(2, 3, 48, 0), Heard(2, 3, 61, 4)]
    assert stage.others == [(2.5, (0xB4, 1, 9)), (2.5, (0xB0, 1, 9))]


def test_thru_sends_what_is_played_at_once_even_behind_a_click():
    stage = Stage(thru=True, click=True, lead=0.036).run(note(0.52, 0.4, 60) + cc(1, 1, 9))
    assert [n for n in stage.notes if n.channel == 0] == [Heard(0.52, 0.92, 60), Heard(2.52, 2.92, 61)]
    assert stage.others == [(1, (0xB0, 1, 9)), (3, (0xB0, 1, 9))]


def test_pedals_bends_and_pressure_are_delayed_with_their_bar():
    script = cc(0, 64, 127) + cc(1.2, 64, 50) + cc(30, 64, 0) + [(1.3, (0xE0, 0, 99)), (1.4, (0xD0, 7))]
    stage = Stage().run([*script, *note(1, 1, 60), (1.5, (0xA0, 60, 33)), (1.6, (0xE0, 0, 64))])
    expected = [(at + 2, data) for at, data in script] + [(3.5, (0xA0, 61, 33)), (3.6, (0xE0, 0, 64))]
    assert stage.others == sorted(expected)


def test_a_shrinking_delay_leaves_the_last_value_last():
    script = [*note(0, 0.2, 60), (1, Command("mode", "instant")), *cc(1.8, 64, 127), *cc(2.1, 64, 0)]
    assert [data[2] for _, data in Stage().run(script).others] == [127, 0]


def test_mpe_notes_keep_their_channel_and_bend():
    bends = [(0, (0xE1, 0, 70)), (0.5, (0xE2, 0, 50)), (1, (0xE1, 0, 64)), (1, (0xE2, 0, 64))]
    stage = Stage().run(bends + note(0, 0.4, 60, 1) + note(0.5, 0.4, 60, 2))
    assert stage.notes == [Heard(2, 2.4, 61, 1), Heard(2.5, 2.9, 61, 2)]
    assert stage.others == [(at + 2, data) for at, data in bends]
    assert stage.out[0].data[0] == 0xE1


def test_an_mpe_note_that_is_moved_earlier_takes_its_expression_with_it():
    def early(bar, ahead):
        return [n._replace(onset_ticks=max(n.onset_ticks - 4, 0)) for n in bar.notes]

    slide = [*note(0, 0.4, 60, 1), (0.3, (0xE1, 0, 127))]
    again = [(0.999, (0xE1, 0, 64)), *note(1, 0.4, 64, 1)]
    stage = Stage([preset("early", early)]).run(slide + note(0.5, 0.2, 62, 2) + again)
    sent = [message.data for message in stage.out]
    assert stage.onsets[-1] == (2.8333, 64)
    assert [data for data in sent[: sent.index(b"\x91\x40\x50")] if data[0] == 0xE1][-1] == b"\xe1\x00\x40"


def test_a_flood_passes_through_and_no_model_sees_it():
    def fussy(bar, ahead):
        assert len(bar.notes) <= 128
        return [n._replace(pitch=1) for n in bar.notes]

    flood = tune([30 + i % 60 for i in range(5000)], step=0.0002, length=0.0001)
    stage = Stage([preset("fussy", fussy)]).run(flood + note(2, 0.2, 60))
    assert stage.onsets == [(round(2 + i * 0.0002, 4), 30 + i % 60) for i in range(5000)] + [(4, 1)]
    assert "too many notes" in stage.notices


def test_a_glissando_too_long_to_restyle_in_time_passes_through():
    stage = Stage().run(tune([20 + n % 100 for n in range(190)], step=0.01, length=0.009))
    assert [pitch for _, pitch in stage.onsets] == [20 + n % 100 for n in range(190)]
    assert "too many notes" in stage.notices


def test_a_forearm_cluster_has_one_top_note():
    stage = Stage().run([m for pitch in range(21, 109) for m in note(pitch * 37 % 88 / 4000, 1, pitch)])
    missing = set(range(21, 109)) - {pitch for _, pitch in stage.onsets}
    assert max(pitch for _, pitch in stage.onsets) == 109
    assert all(pitch % 12 == 0 for pitch in missing)  # its octaves may be taken for its copies


def test_pitches_outside_the_range_are_never_sent():
    wild = preset("wild", lambda bar, ahead: [n._replace(pitch=n.pitch * 2 - 64) for n in bar.notes])
    stage = Stage([wild]).feed(tune([0, 127])).until(4)
    assert stage.onsets == [(2, 0), (2.5, 127)]


@pytest.mark.parametrize("mode", ["bar", "instant"])
def test_a_fault_in_the_model_passes_the_bar_through(mode):
    stage = Stage([preset("broken", broken)], mode=mode).run(tune([60, 62]))
    assert [pitch for _, pitch in stage.onsets] == [60, 62]
    assert "ZeroDivisionError" in stage.notices


def test_a_fault_in_the_revision_leaves_the_first_version():
    flaky = preset("flaky", lambda bar, ahead: broken(bar, ahead) if ahead else list(bar.notes[1:]))
    assert Stage([flaky]).run(tune([60, 62, 64, 65])).onsets == [(2.5, 62), (3, 64), (3.5, 65)]


def test_the_revision_can_anticipate_the_next_bar_and_holds_the_note_for_it():
    stage = Stage(style="busy").feed(note(0, 0.2, 60) + note(1.875, 0.05, 62) + note(2, 1.5, 65)).until(9)
    assert stage.notes[:2] == [Heard(2, 2.2, 60), Heard(3.875, 4, 65)]
    skips = preset(
        "early", lambda bar, ahead: [n._replace(onset_ticks=42) for n in ahead.notes] if ahead else []
    )
    assert Stage([skips]).run(note(0, 0.2, 60) + note(2, 1.5, 65)).notes == [Heard(3.75, 5.5, 65)]


def test_a_tied_note_can_be_struck_again_in_a_bar_with_no_onsets():
    tied = []

    def restrike(bar, ahead):
        tied.extend(n._replace(end_ticks=None) for n in bar.notes)
        return tied[:1] if bar.number < 2 else []

    assert Stage([preset("again", restrike)]).run(note(0, 3, 60)).notes == [Heard(2, 4, 60), Heard(4, 5, 60)]


@pytest.mark.parametrize("stop", ["panic", "finish"])
def test_stopping_releases_each_note_lifts_the_pedal_and_centres_the_bend(stop):
    script = [
        (0, (0x90, 60, 80)),
        (0, (0x93, 40, 80)),
        (0.1, (0xE0, 0, 0)),
        *cc(0.2, 64, 127),
        *note(2.2, 0.1, 70),
    ]
    stage = Stage(lead=0.036).feed(script).until(2.5)
    before = len(stage.out)
    stage.feed(cc(2.5, 119, 127)).until(9) if stop == "panic" else stage.finish(cut=True)
    assert {(seconds_of(at), tuple(data)) for at, data in stage.out[before:]} == {
        (2.5, data) for data in [(0x80, 61, 0), (0x83, 40, 0), (0xB0, 64, 0), (0xE0, 0, 64)]
    }


def test_panic_never_stamps_a_release_before_its_attack_nor_loses_a_last_value():
    stage = Stage(lead=0.036).feed([(0, (0x90, 60, 80)), *cc(1, 7, 30), *cc(1.1, 7, 99), *cc(1.98, 119, 127)])
    assert stage.run(note(2.5, 0.2, 64)).notes == [Heard(2, 2, 61), Heard(4.5, 4.7, 65)]
    assert stage.others == [(1.98, (0xB0, 7, 99))]


def test_an_unplugged_keyboard_lets_go():
    script = [(0, (0x90, 60, 80)), *cc(0, 64, 127), (1, lambda engine, now: engine.input_lost(now))]
    stage = Stage().feed(script).until(9)
    assert stage.notes == [Heard(2, 3, 61)]
    assert stage.others[-1] == (3, (0xB0, 64, 0))


def test_all_notes_off_ends_held_keys_only():
    everywhere = [m for channel in range(16) for n in (120, 123) for m in cc(2.25, n, 0, channel)]
    stage = Stage().run([*note(0, 1, 60), *cc(1, 123, 0), (2, (0x90, 64, 80)), *everywhere])
    assert stage.notes == [Heard(2, 3, 61), Heard(4, 4.25, 65)]
    assert stage.others == []


def test_events_tell_of_bars_and_notes():
    stage = Stage(click=True).run(note(4.5, 0.5, 62), tail=2)
    first = to_json(stage.of(BarClosed)[0])
    assert {"event": "bar", "bar": 3, "style": "up", "key": "D major", "heard": {}}.items() <= first.items()
    assert [(e.track, e.pitch, e.velocity, e.quarters - e.delay_quarters) for e in stage.of(NoteEvent)] == [
        ("played", 62, 80, 9),
        ("played", 62, 0, 10),
        ("restyled", 63, 80, 9),
        ("restyled", 63, 0, 10),
    ]


def test_omni_mono_and_poly_reach_the_synthesiser():
    script = [m for number in (124, 125, 126, 127) for m in cc(number - 124, number, 0)]
    assert Stage().run([*note(0, 0.2, 60), *script]).others == [(at + 2, data) for at, data in script]


def test_panic_keeps_queued_parameters_whole_and_in_order():
    steps = [(101, 0), (100, 0), (6, 12), (101, 0), (100, 1), (6, 70), (101, 127), (100, 127)]
    script = [m for index, step in enumerate(steps) for m in cc(0.1 + index / 100, *step)]
    stage = Stage().run([*note(0, 0.2, 60), *script, (1, Command("panic"))])
    assert [data[1:] for _, data in stage.others] == steps


@pytest.mark.parametrize("announced", [False, True])
def test_an_mpe_zone_includes_channel_10(announced):
    zone = cc(0, 101, 0) + cc(0, 100, 6) + cc(0, 6, 15) if announced else []
    channels = [9, 3, 9] if announced else range(1, 16)
    script = [m for index, channel in enumerate(channels) for m in note(index / 2, 0.4, 60, channel)]
    assert {heard.pitch for heard in Stage().run(zone + script).notes} == {61}


def test_a_long_note_stays_long_when_it_overlaps_its_own_repeat():
    assert Stage().run(note(0, 0.501, 60) + note(0.5, 3, 60)).notes == [
        Heard(2, 2.5, 61),
        Heard(2.5, 5.5, 61),
    ]


def test_a_repeat_whose_own_release_never_comes_does_not_hang():
    script = [(0, (0x90, 60, 80)), (0.5, (0x90, 60, 80)), (0.51, (0x80, 60, 0))]
    assert len(Stage().run(script, tail=20).notes) == 2
