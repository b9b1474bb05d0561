"""Bindings, switches, MIDI learn, and changing the setup while playing."""

import json
from dataclasses import replace

import pytest
from support.stage import BANK, Stage, cc, note, preset, shifted, tune

from livestyle.engine.controls.controls import Controls
from livestyle.engine.events import BarClosed, Learned, Status, to_json
from livestyle.engine.setup import DEFAULT_BINDINGS, Binding, Command, Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.models.choices import MAX_SEED, Choices


def values(number, sent, step=1.0):
    return [m for i, value in enumerate(sent) for m in cc(i * step, number, value)]


def history(stage, field):
    seen = [getattr(status, field) for status in stage.of(Status)]
    return [value for i, value in enumerate(seen) if not i or value != seen[i - 1]]


def reload(at, bank=BANK, **setup):
    return [(at, lambda engine, now_ns: engine.reconfigure(now_ns, Setup(**setup), bank))]


@pytest.mark.parametrize("switch", [(0xC5, 1), (0xB2, 85, 1), (0xB0, 86, 127), Command("style", "Fifth")])
def test_a_switch_is_heard_from_the_next_bar_line_and_is_not_passed_on(switch):
    stage = Stage().feed([*tune([60] * 6), (2.7, switch)])
    assert (stage.status.style, stage.status.pending) == ("up", "fifth")
    stage.run([])
    assert [pitch for _, pitch in stage.onsets] == [61, 61, 61, 61, 67, 67]
    assert [bar.style for bar in stage.of(BarClosed)][:2] == ["up", "fifth"]
    assert (stage.others, stage.status.pending) == ([], None)


def test_next_and_previous_wrap_and_skip_a_style_that_could_not_be_loaded():
    stage = Stage([BANK[0], None, BANK[1]]).feed(values(111, [127, 127]) + cc(5, 87, 127))
    assert history(stage, "style") == ["up", "fifth", "up", "fifth"]


def test_a_style_past_the_bank_is_ignored_with_a_notice():
    stage = Stage().feed([(0, (0xC0, 1)), (1, (0xC0, 40))])
    assert stage.status.style == "fifth"
    assert "no style 40" in stage.notices


def test_the_amount_knob():
    assert history(Stage().feed(values(89, [0, 32, 64, 127])), "amount") == [1, 0, 0.5, 1, 2]


@pytest.mark.parametrize(
    ("sent", "delays"),
    [
        ([127, 0, 127, 0, 127], ["2bars", "4bars", "loop"]),
        ([20, 0, 40, 127], ["1beat", "0", "2beats", "loop"]),
    ],
)
def test_a_button_steps_the_delay_and_a_knob_sweeps_it(sent, delays):
    stage = Stage(bindings=(Binding("delay", "cc", 80),)).feed(values(80, sent))
    assert history(stage, "delay") == ["1bar", *delays]


def test_a_tempo_knob_runs_from_60_to_187():
    stage = Stage(bindings=(Binding("bpm", "cc", 80),)).feed(values(80, [0, 127]))
    assert history(stage, "bpm") == [120, 60, 187]


def test_learning_the_style_from_one_program_change_binds_them_all():
    stage = Stage(bindings=()).feed([(0, Command("learn", "style")), (1, (0xC0, 1)), (2, (0xC0, 2))])
    assert history(stage, "style") == ["up", "flat"]


def test_a_knob_resting_between_two_values_does_not_flutter():
    assert history(Stage().feed(values(113, [31, 32] * 5 + [30])), "amount") == [1, 31 / 64, 0.5, 30 / 64]
    assert history(Stage().feed(values(110, [1, 2] * 20, 0.1)), "style") == ["up", "fifth", "flat"]
    assert history(Stage().feed(values(110, [1, 2, 1])), "style") == ["up", "fifth", "flat", "fifth"]


@pytest.mark.parametrize(
    ("switch", "sent"),
    [
        ("momentary", [127, 0, 70, 90, 127, 127, 0, 127, 0]),
        ("latching", [127, 0, 127]),
        ("latching", [0, 127, 0]),
        ("trigger", [127, 127, 127]),
        ("auto", [127, 0, 70, 90, 127, 0, 127, 0]),
        ("auto", [127, 127, 127]),
    ],
)
def test_three_presses_are_three_steps(switch, sent):
    stage = Stage(bindings=(Binding("next", "cc", 80, switch=switch),)).feed(values(80, sent))
    assert history(stage, "style") == ["up", "fifth", "flat", "busy"]


@pytest.mark.parametrize(("sent", "step"), [([127, 0, 127, 0], 0.1), ([127, 0], 3), ([127, 127], 3)])
def test_an_auto_switch_suits_any_pedal(sent, step):
    assert history(Stage().feed(values(114, sent, step)), "bypass") == [False, True, False]


def test_notes_and_programs_can_be_bound_on_one_channel():
    bindings = (
        Binding("style", "note", 21, 2, value="flat"),
        Binding("bypass", "program", 9),
        *DEFAULT_BINDINGS,
    )
    stage = Stage(bindings=bindings).run(note(0, 0.1, 21, 1) + note(1, 0.1, 21, 0))
    assert stage.onsets == [(3, 72)]
    assert Stage(bindings=bindings).feed([(0, (0xC0, 9))]).status.bypass


def test_by_default_a_patch_change_and_transport_buttons_reach_the_synthesiser_and_work_nothing():
    sent = [(0xB0, 0, 1), (0xB0, 32, 2), (0xC0, 1), *((0xB0, number, 127) for number in range(102, 120))]
    stage = Stage(bindings=Setup().bindings).run([(0, data) for data in sent])
    assert stage.others == [(2, data) for data in sent]
    assert len(stage.of(Status)) == 1


def test_variation_steps_from_the_presets_seed_or_takes_the_one_given():
    controls, seeds = Controls(Setup(), [replace(BANK[0], choices=Choices(seed=7))]), []
    for value in (None, None, MAX_SEED, None):
        controls.apply(0, Command("variation", value), None)
        seeds.append(controls.parts[0].seed)
    assert seeds == [8, 9, MAX_SEED, 0]


def test_cc_90_plays_the_next_variation():
    def onsets(script=(), seed=None):
        stage = Stage([load_preset("jazz")], load_general(), seed=seed, bindings=Setup().bindings)
        return stage.run([*script, *tune([60, 62, 64, 65, 67, 65, 64, 62] * 3, 1)]).onsets

    assert onsets(cc(0, 90, 127) + cc(0.1, 90, 0), seed=4) == onsets(seed=5) != onsets(seed=4)


def test_learn_binds_the_next_control_and_outlasts_a_reload():
    stage = Stage().feed([(0, Command("learn", "next")), *cc(0.5, 0, 1)])
    assert stage.status.learning == "next"
    stage.feed(cc(1, 64, 127, 3) + cc(1.1, 64, 0, 3) + reload(2, bpm=90))
    assert stage.of(Learned) == [Learned(Binding("next", "cc", 64, 4))]
    assert (stage.status.learning, stage.status.style) == (None, "up")
    assert stage.feed(cc(3, 64, 127, 3)).status.style == "fifth"
    assert all(json.dumps(to_json(event)) for event in stage.events)


def test_a_key_or_pedal_that_is_bound_while_down_still_lifts():
    bindings = (Binding("next", "note", 60), Binding("next", "cc", 64))
    stage = Stage().run(note(0, 1, 60) + cc(0, 64, 127) + reload(0.5, bindings=bindings) + cc(1, 64, 0))
    assert len(stage.notes) == 1
    assert stage.others[-1] == (3, (0xB0, 64, 0))


def test_lock_key_holds_the_key_that_is_heard():
    stage = Stage().feed(cc(0, 117, 127))
    assert "no key to lock" in stage.notices
    stage.feed(note(1, 0.2, 62) + cc(4, 117, 127))
    assert (stage.status.key[:2], stage.status.key_locked) == ("D ", True)
    assert not stage.feed(cc(5, 117, 127)).status.key_locked


@pytest.mark.parametrize(
    "command",
    [
        Command("amount", float("nan")),
        Command("amount", "lots"),
        Command("bpm", 0),
        Command("variation", 1.5),
        Command("meter", "4/5"),
        Command("key", "H"),
        Command("mode", "fast"),
        Command("learn", "fly"),
        Command("style", None),
        Command("fly"),
    ],
)
def test_a_senseless_command_is_a_notice(command):
    stage = Stage().feed([(0, command)])
    assert stage.notices
    assert len(stage.of(Status)) == 1


def test_a_reload_changes_only_what_the_file_changed():
    stage = Stage().feed([(0, Command("amount", 0.5)), (0, Command("style", 1))])
    stage.feed(
        note(0, 3, 60) + note(3, 0.2, 60) + reload(2.5, [preset("fifth", shifted(5)), BANK[0]], split=9)
    )
    assert (stage.status.amount, stage.status.bank) == (0.5, ("fifth", "up"))
    assert stage.run(reload(3.5, [preset("fifth", shifted(5)), BANK[0]], split=9)).onsets == [
        (2, 67),
        (5, 65),
    ]


def test_a_reload_can_name_another_style_or_take_the_present_one_away():
    assert Stage().feed(reload(0, style="flat")).status.style == "flat"
    assert Stage().feed(reload(0, BANK[2:])).status.style == "flat"
    assert Stage().feed(reload(0, [None])).status.style == "up"
