"""The page in real Chromium, against the real daemon with no MIDI system.

Nothing here depends on how fast the machine is: each step waits for what it should cause.
"""

import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from support.front import BAR, FakeRemote, beat, status, waltz
from support.jack import Livestyle, wait_until

from livestyle.engine.events import NoteEvent, Notice, PartStatus
from livestyle.engine.setup import Command
from livestyle.files.formats.midi import parse_midi
from livestyle.files.song.instruments import find_instruments
from livestyle.live.remote import Ready
from livestyle.ui.page.server import WebServer

expect.set_options(timeout=30_000)

# Whether the piano roll has a stretch of one of the style sheet's colours as wide as a note.
PAINTED = """(name) => {
  const canvas = document.getElementById("roll");
  const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`).slice(1);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new DataView(data.buffer);
  let run = 0;
  for (let at = 0; at < data.length && run < 12; at += 4) {
    run = pixels.getUint32(at) >>> 8 === parseInt(hex, 16) ? run + 1 : 0;
  }
  return run === 12;
}"""
COUNT_TONES = """
  window.tones = [];
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (when) {
    tones.push({ pitch: Math.round(69 + 12 * Math.log2(this.frequency.value / 440)), when });
    start.call(this, when);
  };
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# No test machine has a keyboard, so this stands in for the browser's side of one.
FAKE_KEYBOARD = """
  window.piano = { name: "Stage piano", state: "connected" };
  const own = { name: "livestyle:out", state: "connected" };
  window.access = { inputs: new Map([[0, own], [1, piano]]) };
  navigator.requestMIDIAccess = async () => access;
  window.strike = (data) => piano.onmidimessage({ data, timeStamp: performance.now() });
"""
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if the page logs an error, which includes anything its security policy blocks."""
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(COUNT_TONES)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert [error for error in errors if "WebSocket connection" not in str(error)] == []


@pytest.fixture
def events():
    """What a real `livestyle run --web` has reported so far."""
    no_jack = {"JACK_DEFAULT_SERVER": "livestyle-none", "JACK_NO_START_SERVER": "1"}
    with Livestyle(no_jack, "--web", 0, "--style", "reel", "--bpm", 160, "--clock", "internal") as daemon:
        yield daemon.lines


def notes(events, track, *, down=True):
    found = [event for event in list(events) if event["event"] == "note" and event["track"] == track]
    return [note["pitch"] for note in found if bool(note["velocity"]) == down]


def test_play_switch_style_and_see_the_restyled_bar(page, events):
    page.goto(events[0]["web"])
    expect(page.locator("#style")).to_have_text("reel")
    expect(page.locator("#verdict")).to_have_text("listening…")
    assert not page.evaluate(PAINTED, "restyled")

    for key in "adg":
        page.keyboard.press(key, delay=330)
    page.locator('[data-pitch="72"]').click(delay=330)
    wait_until(lambda: notes(events, "played") == [60, 64, 67, 72])
    wait_until(lambda: page.evaluate(PAINTED, "played") and page.evaluate(PAINTED, "restyled"))
    expect(page.locator("#bar")).not_to_have_text("–")

    page.get_by_title("jig", exact=True).click()
    page.get_by_role("button", name="Play a tune").click()
    expect(page.locator("#style")).to_have_text("jig")
    expect(page.get_by_title("jig", exact=True)).to_have_attribute("aria-pressed", "true")
    wait_until(
        lambda: [p for p in notes(events, "played") if p >= 60][4:12] == [66, 66, 67, 69, 69, 67, 66, 64]
    )
    wait_until(lambda: ["A"] in [event["chords"] for event in list(events) if event["event"] == "bar"])
    wait_until(lambda: [event["style"] for event in list(events) if event["event"] == "bar"][-1] == "jig")
    expect(page.locator("#verdict")).not_to_have_text("listening…")
    expect(page.locator("#meters li", has_text="chorale")).to_have_count(1)
    expect(page.locator("#key")).not_to_have_text("–")
    assert [tone["pitch"] for tone in page.evaluate("tones")][:1] == [60]

    page.keyboard.press("ArrowDown")
    expect(page.locator("#amount-value")).to_have_text("0.90")

    page.keyboard.down("w")
    wait_until(lambda: 61 in notes(events, "played"))
    page.close()
    for track in ("played", "restyled"):
        wait_until(lambda t=track: sorted(notes(events, t)) == sorted(notes(events, t, down=False)))


def test_sound_follows_the_timestamps_not_the_arrival(page):
    remote = FakeRemote()
    with WebServer(remote, 0) as server:
        remote.emit(status())
        page.goto(server.url)
        expect(page.locator("#style")).to_have_text("jig")
        page.keyboard.press("a")
        wait_until(lambda: len(remote.played) == 2)
        page.wait_for_timeout(300)  # the audio device starts
        start_ns = remote.now_ns() + 20_000_000_000
        for step in range(4):
            remote.emit(NoteEvent("restyled", start_ns + step * 2_000_000_000, step, 0, 1, 70 + step, 80))
        tones = wait_until(lambda: len(tones := page.evaluate("tones")) == 5 and tones[1:])
    assert [tone["pitch"] for tone in tones] == [70, 71, 72, 73]
    assert [tone["when"] - tones[0]["when"] for tone in tones] == pytest.approx([0, 2, 4, 6], abs=0.5)


def test_names_are_text_and_a_phone_needs_no_sideways_scrolling(page):
    name = '<img src="x" id="injected"><b>a long and awkward name for a style</b>'
    remote = FakeRemote()
    page.set_viewport_size({"width": 360, "height": 740})
    with WebServer(remote, 0) as server:
        page.goto(server.url)
        expect(page.locator("#tune option")).not_to_have_count(0)
        remote.emit(
            Ready(name, name, server.url, "jack", take=name),
            status(bank=(name, *"abcdefghijklmnopqrst"), style=name, pending=name),
            beat(0),
            replace(BAR, style=name, label=name, heard={name: 1.0}),
            Notice(name),
        )
        for place in ("#notice", "#style", "#pending", "#bank", "#verdict", "#meters", "#link", "#take"):
            expect(page.locator(place)).to_contain_text(name)
        expect(page.locator("#injected")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#bank").evaluate("(bank) => bank.scrollHeight <= bank.clientHeight")
        assert page.locator("#play").evaluate("(play) => play.scrollWidth <= play.clientWidth")
        for dial in ("#bpm", "#meter"):
            box = page.locator(dial).bounding_box()
            assert min(box["width"], box["height"]) >= 44
        page.locator("#meters").scroll_into_view_if_needed()
    expect(page.get_by_text("not running")).to_be_in_viewport(ratio=1)


def test_drop_a_song_restyle_it_and_save_what_was_heard(page, events):
    markup = '<img src="x" id="injected">'
    page.goto(events[0]["web"])
    expect(page.locator("#style")).to_have_text("reel")
    page.locator("#hold").click()
    expect(page.locator("#hold")).to_have_class("pending")
    expect(page.locator("#doing")).to_have_text("Answering in")
    page.locator("#hold").click()

    page.evaluate(DROP, [f"{markup}.mid", list(waltz(markup))])
    expect(page.locator("#bpm")).to_have_value("240")
    expect(page.locator("#meter")).to_have_value("3/4")
    expect(page.locator("#melody")).to_contain_text(markup)
    expect(page.locator("#injected")).to_have_count(0)
    wait_until(lambda: len(notes(events, "restyled")) > 30)
    answer = [event for event in list(events) if event["event"] == "note" and event["track"] == "restyled"]
    assert {(note["channel"], note["part"]) for note in answer} == {(1, 0), (2, None), (10, None)}
    assert max(note["pitch"] for note in answer if note["part"] == 0) < 80  # not the flute above it
    assert 88 in [tone["pitch"] for tone in page.evaluate("tones")]
    first = next(event for event in list(events) if event["event"] == "note")
    bar = next(event for event in list(events) if event["event"] == "bar")
    assert first["quarters"] - bar["quarters"] == pytest.approx(2, abs=0.01)  # the pickup

    page.keyboard.press("v")
    expect(page.locator("#variation")).to_have_value("1")
    page.keyboard.press("c")
    expect(page.locator("#bypass")).to_have_attribute("aria-pressed", "true")
    page.locator("#hold").click()
    expect(page.locator("#hold")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#hold")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#bpm")).to_have_value("160")
    expect(page.locator("#meter")).to_have_value("4/4")
    for track in ("played", "restyled"):
        wait_until(lambda t=track: sorted(notes(events, t)) == sorted(notes(events, t, down=False)))

    with page.expect_download() as download:
        page.get_by_role("button", name="Save MIDI").click()
    assert download.value.suggested_filename == "livestyle-reel-1.mid"
    saved = find_instruments(parse_midi(download.value.path().read_bytes()))
    assert [each.name for each in saved] == ["Restyled", "Accompaniment", "Drums"]
    assert sorted(pitch for each in saved for pitch in each.pitches) == sorted(notes(events, "restyled"))


@pytest.fixture
def remote(page):
    """A stand-in for the daemon, which obeys nothing, with the page open on it."""
    remote = FakeRemote()
    page.add_init_script(FAKE_KEYBOARD)
    with WebServer(remote, 0) as server:
        remote.emit(status(bank=(*"abcdefghijk", "", "jig"), broken=("mine",)))
        page.goto(server.url)
        expect(page.locator("#style")).to_have_text("jig")
        yield remote


def asked(remote, *command):
    wait_until(lambda: remote.commands[-1:] == [Command(*command)], lambda: remote.commands)


def test_the_controls_show_the_status_and_not_what_was_asked(page, remote):
    expect(page.get_by_title("mine")).to_contain_text("mine (broken)")
    for typed in ("500", "90"):
        page.locator("#bpm").fill(typed)
        page.keyboard.press("Enter")
        asked(remote, "bpm", int(typed))
        expect(page.locator("#bpm")).to_have_value("120")
    page.locator("#bpm").fill("77")
    page.keyboard.press("b")
    asked(remote, "tap")
    remote.emit(status(bpm=101, pending_meter="6/8", delay="3bars", pending_delay=True))
    expect(page.locator("#bpm")).to_have_value("101")
    for menu, value in (("#meter", "6/8"), ("#delay", "3bars")):
        expect(page.locator(menu)).to_have_value(value)
        expect(page.locator(menu)).to_have_class("pending")


def test_keys_and_menus_work_the_chosen_part(page, remote):
    page.keyboard.type("12")
    asked(remote, "style", 12)
    page.locator("#delay").click()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    asked(remote, "delay", "2beats")
    page.keyboard.press("ArrowRight")
    asked(remote, "next")
    page.locator("#accompaniment").select_option("drop")
    asked(remote, "accompaniment", "drop")

    lead = PartStatus("lead", (), "jig", None, 1.0, False, 0)
    remote.emit(status(parts=(lead, PartStatus("<b>bass</b>", (3,), "jazz", None, 0.5, False, 7))))
    page.get_by_role("button", name="<b>bass</b>").click()
    expect(page.locator("#style")).to_have_text("jazz")
    expect(page.locator("#variation")).to_have_value("7")
    page.keyboard.press("Shift+V")
    asked(remote, "variation", 6, 1)
    page.keyboard.press("a")
    assert wait_until(lambda: remote.played)[0][0] == bytes([0x92, 60, 88])


def test_a_midi_keyboard_plays_and_is_released_when_it_is_unplugged(page, remote):
    page.get_by_role("button", name="MIDI keyboard").click()
    expect(page.locator("#device option")).to_have_text(["No MIDI keyboard", "Stage piano"])
    page.evaluate("[[0xf8], [0x91, 65, 40], [0xb1, 64, 127]].forEach(strike)")
    page.evaluate("piano.state = 'disconnected'; access.onstatechange()")
    wait_until(lambda: len(remote.played) == 4)
    assert [data.hex() for data, _ in remote.played] == ["914128", "b1407f", "814100", "b14000"]
    assert [tone["pitch"] for tone in page.evaluate("tones")] == [65]
