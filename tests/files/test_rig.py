import dataclasses
import re
import textwrap
from pathlib import Path

import pytest
from support.stage import FULL_BINDINGS

from livestyle.engine.setup import DEFAULT_BINDINGS, Binding, PartSetup, Setup
from livestyle.engine.time.delay import Delay
from livestyle.errors import LivestyleError
from livestyle.files.config.rig import keep_binding, load_rig, rig_files
from livestyle.music.key import Key
from livestyle.music.meter import Meter

EXAMPLES = sorted((Path(__file__).parents[2] / "rigs").glob("*.yaml"))

# Format 1 with every setting. Later releases must go on reading this text as it stands.
EVERYTHING = """\
format: 1
backend: rtmidi
api: ALSA
in: [Keystation, "Pedals: port 1"]
out: FLUID
bank: [Jig, jazz]
from: chorale
style: jazz
amount: 1e-3
method: m2
seed: 5
key: F# minor
clock: follow
bpm: 96.5
meter: 6:8
click: on
click-channel: 9
count-in: 2
send-clock: yes
latency-ms: -12
on-stop: cut
mode: trade
trade-bars: 8
hold-bars: 1
thru: true
in-channels: 1-3, 7
out-channel: 4
split: Bb3
accompaniment: drop
default-bindings: off
bindings:
  - {program: any, action: style}
  - {program: 9, action: lock-key, value: on}
  - note: C#2
    channel: 16
    action: style
    value: JAZZ
    switch: momentary
"""
SINCE_FORMAT_2 = """\
name: second
delay: 2 beats
chord-channel: 9
"""


@pytest.fixture
def rig(tmp_path):
    def write(text):
        path = tmp_path / "rig.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def test_every_setting_can_be_written(rig):
    setup = load_rig(rig(EVERYTHING + SINCE_FORMAT_2)).setup
    assert setup == Setup(
        name="second", delay=Delay(2, "beat"), chord_channel=9,
        backend="rtmidi", api="alsa", inputs=("Keystation", "Pedals: port 1"), outputs=("FLUID",),
        bank=("jig", "jazz"), source="chorale", style="jazz", amount=0.001, method="m2", seed=5,
        key=Key(6, True), clock="follow", bpm=96.5, meter=Meter(6, 8), click=True, click_channel=9,
        count_in_bars=2, send_clock=True, latency_ms=-12, on_stop="cut", mode="trade", trade_bars=8,
        hold_bars=1, thru=True, in_channels=(1, 2, 3, 7), out_channel=4, split=58, accompaniment="drop",
        bindings=(
            Binding("style", "note", 37, 16, "momentary", "jazz"),
            Binding("lock_key", "program", 9, value=True),
            Binding("style", "program"),
        ),
    )  # fmt: skip
    unset = [f.name for f in dataclasses.fields(Setup) if getattr(setup, f.name) == getattr(Setup(), f.name)]
    assert unset == ["parts"]


def test_every_setting_of_a_part_can_be_written(rig):
    text = """
    amount: 0.5
    parts:
      - {name: Flûte, channels: 1-2, out-channel: 5, split: G3, style: JAZZ, amount: 2, method: m3, seed: 4}
      - in-channels: 3
        bindings: [{cc: 20, action: style, value: reel}]
    bindings: [{cc: 21, action: delay, value: 4 bars}, {cc: 22, action: accompaniment, value: drop}]
    """
    setup = load_rig(rig(textwrap.dedent(text))).setup
    assert setup.all_parts == (
        PartSetup("Flûte", (1, 2), 5, 55, "jazz", 2, "m3", 4),
        PartSetup(in_channels=(3,), amount=0.5),
    )
    assert set(setup.bindings) - set(DEFAULT_BINDINGS) == {
        Binding("style", "cc", 20, value="reel", part=1),
        Binding("delay", "cc", 21, value="4bars"),
        Binding("accompaniment", "cc", 22, value="drop"),
    }


def test_what_is_left_out_keeps_its_default(rig):
    setup = load_rig(rig("thru: off\nkey: auto")).setup
    assert set(setup.bindings) == set(DEFAULT_BINDINGS)
    assert dataclasses.replace(setup, bindings=DEFAULT_BINDINGS) == Setup()


def test_a_rig_of_format_1_is_told_that_the_defaults_have_moved(rig):
    found = load_rig(rig("format: 1\nbindings: [{cc: 115, action: hold}]"))
    assert set(found.setup.bindings) == {*DEFAULT_BINDINGS, Binding("hold", "cc", 115)}
    assert ["CC 110 to 119" in notice for notice in found.notices] == [True]
    assert not load_rig(rig("format: 2\nbpm: 90")).notices + load_rig(rig(EVERYTHING)).notices


def test_the_changelog_has_the_old_default_bindings_ready_to_paste(rig):
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    pasted = re.search(r"```yaml\n( *default-bindings.*?)```", changelog, re.DOTALL)[1]
    assert set(load_rig(rig(textwrap.dedent(pasted))).setup.bindings) == set(FULL_BINDINGS)


def test_the_examples_load():
    assert [load_rig(path).setup.clock for path in EXAMPLES] == ["internal", "midi", "follow", "internal"]


def test_styles_by_name_or_by_a_path_from_the_rig(rig, tmp_path, user_presets):
    (user_presets / "no.yaml").write_text("extends: jig")
    (tmp_path / "Flûte.yaml").write_text("extends: jig")
    setup = load_rig(
        rig("bank: no, Flûte.yaml\nstyle: flûte\nbindings: [{cc: 1, action: style, value: no}]")
    ).setup
    assert (setup.bank, setup.style) == (("no", str(tmp_path / "Flûte.yaml")), str(tmp_path / "Flûte.yaml"))
    assert Binding("style", "cc", 1, value="no") in setup.bindings


def test_a_bank_holds_no_more_styles_than_a_controller_can_pick(rig, user_presets):
    for number in range(129):
        (user_presets / f"s{number}.yaml").write_text("extends: jig")
    with pytest.raises(LivestyleError, match="1 to 128"):
        load_rig(rig(f"bank: {', '.join(f's{number}' for number in range(129))}"))


def test_a_binding_takes_over_a_default_and_one_channel_goes_before_any(rig):
    text = "bindings:\n- {cc: 86, action: tap}\n- {cc: 87, channel: 2, action: hold}"
    bindings = load_rig(rig(text)).setup.bindings
    assert [b.action for b in bindings if b.number == 86] == ["tap"]
    assert [b.action for b in bindings if b.number == 87] == ["hold", "previous"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "bindings:\n- {cc: 80, action: next}\n- {cc: 80, action: tap}",
            "line 3: .*cc 80 is already bound on line 2",
        ),
        ("bindings:\n- {note: 60, action: next}\n- {note: C4, action: tap}", "line 3: .*already bound"),
        ("bindings:\n- cc: 80\n  action: nxt", "line 3: action: .*did you mean next?"),
        ("bindings:\n- {cc: 128, action: next}", "line 2: cc: .*between 0 and 127"),
        ("bindings:\n- {cc: 1, note: 2, action: next}", "line 2: .*one of cc, note and program"),
        ("bindings:\n- {cc: 1, action: tap, value: 2}", "line 2: value: tap takes no value"),
        ("bindings:\n- {cc: 1, action: meter}", "line 2: .*needs a `value`"),
        ("bank: [jig]\nbindings:\n- {cc: 1, action: style, value: jazz}", "line 3: .*not in the bank"),
        ("bpm: 90\nbindings:", "line 2: bindings: write a binding like"),
        ("bank:\n- jig\n- jaz", "line 3: bank: .*did you mean jazz?"),
        ("bank: [jig, JIG]", "two styles called"),
        ("bank: []", "1 to 128"),
        ("style: gone.yaml", "line 1: style: there is no preset file"),
        ("meter: 4/5", "line 1: meter: cannot play"),
        ("bpm: .nan", "line 1: bpm: "),
        ("name: a:b", "line 1: name: .*no colon"),
        ("delay: 3", "line 1: delay: .*not a delay"),
        ("parts: [jig, jazz]", "line 1: parts: list 1 to 16 parts"),
        ("parts:\n- {channel: 1}\n- {channels: 1-2}", "line 3: .*line 2 already takes these notes"),
        ("parts:\n- {style: jig}\n- {style: jazz}", "line 3: .*already takes these notes"),
        ("parts:\n- {name: a, channel: 1}\n- {name: A, channel: 2}", "line 3: .*same name"),
        ("parts:\n- {bpm: 90}", "line 2: bpm: there is no such setting"),
        ("split: C4\nparts: [{channel: 1}]", "line 1: split: each part has its own"),
        ("parts: [{channel: 1}]\nchord-channel: 1", "line 2: chord-channel: .*cannot be both"),
        ("parts:\n- bindings: [{cc: 1, action: tap}]", "line 2: .*all the parts share tap"),
        ("parts:\n- bindings: [{cc: 1, action: next}]\nbindings: [{cc: 1, action: tap}]", "a `channel`"),
        ("split: H4", "not a note"),
        ("split: B9", "not a note"),
        ("in-channels: 0-3", "between 1 and 16"),
        ("thru: maybe", "use yes, no, on, off"),
        ("bpm: 90\ntempo: 90", "line 2: tempo: already set on line 1"),
    ],
)
def test_mistakes_name_the_line(rig, text, message):
    with pytest.raises(LivestyleError, match=rf"rig\.yaml, .*{message}"):
        load_rig(rig(text))


def test_a_file_cut_off_anywhere_is_read_or_refused_by_name(rig):
    refused = 0
    for length in range(0, len(EVERYTHING), 3):
        try:
            load_rig(rig(EVERYTHING[:length]))
        except LivestyleError as error:
            assert "rig.yaml" in str(error)
            refused += 1
    assert refused > len(EVERYTHING) / 6


def test_learned_bindings_are_kept_and_the_users_file_is_untouched(rig):
    text = "# mine\nbindings: [{cc: 80, action: next}]  # the left pedal\n"
    path = rig(text)
    learned = [
        Binding("lock_key", "cc", 80, switch="latching"),
        Binding("style", "note", 36, 10, value="jig"),
    ]
    keep_binding(path, Binding("tap", "cc", 80))
    kept = {keep_binding(path, binding) for binding in learned}
    found = load_rig(path)
    assert path.read_text() == text
    assert rig_files(path) == {path, *kept}
    assert set(found.setup.bindings) == {*DEFAULT_BINDINGS, *learned}
    assert ["line 2" in notice and "rig.learned.yaml" in notice for notice in found.notices] == [True]


def test_a_learned_file_that_was_broken_by_hand_is_not_written_over(rig):
    kept = keep_binding(rig("bpm: 90"), Binding("tap", "cc", 80))
    kept.write_text(broken := kept.read_text() + "  - {cc: 81")
    with pytest.raises(LivestyleError, match=r"rig\.learned\.yaml, line 5"):
        keep_binding(rig("bpm: 90"), Binding("hold", "cc", 82))
    assert kept.read_text() == broken
