"""The page in real Chromium, against the real daemon with no MIDI system.

Nothing here depends on how fast the machine is: each step waits for what it should cause.
"""

import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from support.front import BAR, FakeRemote, beat, status
from support.jack import Livestyle, wait_until

from livestyle.engine.events import NoteEvent, Notice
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


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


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
            Ready(name, name, server.url, "jack"),
            status(bank=(name, "jig"), style=name, pending=name),
            beat(0),
            replace(BAR, style=name, label=name, heard={name: 1.0}),
            Notice(name),
        )
        for place in ("#notice", "#style", "#pending", "#bank", "#verdict", "#meters", "#link"):
            expect(page.locator(place)).to_contain_text(name)
        expect(page.locator("#injected")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#link")).to_contain_text("not running")
