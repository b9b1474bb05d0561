"""Parameters, automation, the saved state and the page."""

import json

import pytest
from support.daw import Clip, Daw, assert_same, between, library_of, paired
from support.jack import hanging, wait_until
from support.systems import posix_only
from websockets.sync.client import connect

from livestyle.music.tunes import REEL
from livestyle.plugin.helper import log_path
from livestyle.plugin.install import numbered_styles, write_bundle
from livestyle.plugin.parameters import PARAMETERS
from livestyle.plugin.values import Values

CLIP = Clip.of(REEL)
SONG = CLIP._replace(rows=CLIP.rows + [(pitch, at + 0.5, 0.5) for at in range(16) for pitch in (38, 45, 54)])


def with_styles(bundle, folder, styles):
    """Returns a copy of a bundle, as if it had been installed when these were the styles."""
    copy = folder / bundle.name
    write_bundle(copy, library_of(bundle), styles)
    return copy


def test_the_values_are_in_the_parameters_order():
    assert Values._fields == tuple(parameter.symbol for parameter in PARAMETERS)


@pytest.mark.parametrize(
    ("name", "value", "options"),
    [
        ("Style", "jazz", []),
        ("Amount", 1.7, ["--amount", 1.7]),
        ("Variation", 5, ["--seed", 5]),
        ("Key", "Bb minor", ["--key", "Bb minor"]),
        ("Accompaniment", "Keep", ["--accompaniment", "keep"]),
        ("Accompaniment", "Drop", ["--accompaniment", "drop"]),
    ],
)
def test_each_parameter_is_an_option_of_convert(daw, name, value, options):
    daw.set(name, value)
    wanted = paired(SONG.converted(*options, style=value if name == "Style" else "jig"))
    assert wanted != paired(SONG.converted())
    assert_same(paired(daw.play(SONG)), wanted)


def automated(daw, name, value, seconds, ahead=0):
    for reached in daw.blocks(CLIP, 15, ahead=ahead):
        if abs(reached - ahead - seconds) < 1e-6:
            daw.set(name, value)
    return daw.heard


@pytest.mark.parametrize("ahead", [0, 6], ids=["told of the input", "told of the output"])
def test_automation_acts_at_its_place_in_the_song(bundles, ahead):
    with Daw(bundles["vst3"], block=480) as daw:
        heard = automated(daw, "Amount", 0, 4, ahead)
        assert_same(between(heard, 0, 2), between(CLIP.converted(), 0, 2))
        assert_same(between(heard, 4), between(CLIP.messages(), 4))
        daw.set("Amount", 1)
        daw.stop()
        heard = automated(daw, "Bypass", 1, 2.2, ahead)
        assert_same(between(heard, 0, 1.5), between(CLIP.converted(), 0, 1.5))
        assert_same(between(heard, 2.2), between(CLIP.messages(), 2.2))
        assert not hanging(heard)


@pytest.mark.parametrize("plugin_format", ["vst3", "lv2"])
def test_controllers_keep_their_places(bundles, plugin_format):
    others = [
        (0.0, b"\xb2\x07\x55"),
        (0.3, b"\xb0\x40\x7f"),
        (0.9, b"\xe3\x11\x50"),
        (1.1, b"\xd3\x22"),
        (1.5, b"\xb0\x40\x00"),
    ]
    with Daw(bundles[plugin_format], Accompaniment="Keep") as daw:
        heard = daw.play(CLIP, messages=sorted(CLIP.messages() + others, key=lambda message: message[0]))
    assert [(round(seconds, 6), data) for seconds, data in heard if data[0] >= 0xB0] == others


@pytest.mark.parametrize("plugin_format", ["vst3", "lv2"])
@posix_only("a host that takes up a new latency, which minihost under Wine does not")
def test_a_project_keeps_its_style_when_the_numbers_change(bundles, tmp_path, plugin_format):
    with Daw(bundles[plugin_format], Style="pop", Amount=1.25, Latency=4) as daw:
        daw.settle(4)
        state = daw.plugin.get_state()
    shifted = ["jig", "another", *numbered_styles([])[1:]]
    with Daw(with_styles(bundles[plugin_format], tmp_path, shifted), state=state) as daw:
        daw.settle(4)
        heard = paired(daw.play(CLIP))
    assert_same(heard, paired(CLIP.converted("--amount", 1.25, style="pop")))


def test_a_missing_style_is_named_and_its_notes_pass(bundles, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Daw(with_styles(bundles["vst3"], tmp_path, ["jig", "Grüne Polka"]), Style="Grüne Polka") as daw:
        state = daw.plugin.get_state()
    with Daw(bundles["vst3"], state=state) as daw:
        assert_same(paired(daw.play(CLIP)), paired(CLIP.messages()))
        assert (daw.get("Style"), daw.get("Status")) == (
            "Grüne Polka",
            "This style is missing: notes pass unchanged",
        )
    assert "'Grüne Polka' is missing" in log_path().read_text(encoding="utf-8")


@posix_only("a shell script as the browser")
def test_the_page_switch_opens_the_live_page(bundles, tmp_path, monkeypatch):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part; mv {opened}.part {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with Daw(bundles["vst3"], offline=False, Page=1, Style="jazz") as daw:
        wait_until(lambda: daw.process(64) or opened.exists())
        with connect(opened.read_text().strip().replace("http", "ws") + "events", proxy=None) as page:
            daw.play(CLIP, 5, speed=20)
            events = json.loads(page.recv(30))["past"]
            while not any(event.get("track") == "restyled" for event in events):
                events.append(json.loads(page.recv(30)))
    status = [event for event in events if event["event"] == "status"][-1]
    assert (status["style"], status["clock"]) == ("jazz", "host")


def test_a_style_added_since_the_install_is_in_the_menu(bundles, user_presets):
    (user_presets / "wild.yaml").write_text("extends: jazz\nseed: 7\n")
    with Daw(bundles["vst3"], Style="wild") as daw:
        assert_same(paired(daw.play(CLIP)), paired(CLIP.converted(style="wild")))
