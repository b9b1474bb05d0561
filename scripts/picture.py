"""Photograph livestyle at work, for the README and the manual: `python scripts/picture.py [FOLDER]`.

It starts the real daemon on a pseudo-terminal, opens its page in Chromium, plays the built-in tune,
switches style, and writes page.png and terminal.png. It needs the `test` extra, Chromium and POSIX.
"""

import os
import re
import shutil
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from html import escape
from pathlib import Path

import pyte
from playwright.sync_api import Page, expect, sync_playwright

COLUMNS, ROWS = 80, 24
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def watch(far_end: int, screen: pyte.Screen) -> None:
    stream = pyte.ByteStream(screen)
    with suppress(OSError):
        while chunk := os.read(far_end, 65536):
            stream.feed(chunk)


def as_html(screen: pyte.Screen) -> str:
    cells = []
    for cell in (screen.buffer[row][column] for row in range(ROWS) for column in range(COLUMNS)):
        ink, ground = (cell.bg, cell.fg) if cell.reverse else (cell.fg, cell.bg)
        look = f"color: #{ink}; background: #{ground}; font-weight: {700 if cell.bold else 400}"
        cells.append(f'<span style="{look}">{escape(cell.data)}</span>')
    style = (
        f"display: inline-grid; grid: auto-flow 23px / repeat({COLUMNS}, 12px); padding: 14px 6px; "
        f"background: #{screen.buffer[0][0].bg}; font: 20px/23px 'DejaVu Sans Mono', monospace"
    )
    return f'<pre style="{style}">{"".join(cells)}</pre>'


def perform(page: Page) -> None:
    def reach(bar: int, beat: int) -> None:
        expect(page.locator("#bar")).to_have_text(str(bar), timeout=60_000)
        page.wait_for_function(f"() => document.querySelector('#beats :nth-child({beat}).on')")

    page.get_by_role("button", name="Play a tune").click()
    reach(12, 2)
    page.get_by_title("jig", exact=True).click()
    page.mouse.move(0, 0)
    reach(15, 4)


def main(folder: Path) -> None:
    far_end, near_end = os.openpty()
    termios.tcsetwinsize(near_end, (ROWS, COLUMNS))
    screen = pyte.Screen(COLUMNS, ROWS)
    threading.Thread(target=watch, args=(far_end, screen), daemon=True).start()
    command = [
        sys.executable,
        "-m",
        "livestyle",
        "run",
        "--web",
        "0",
        "--style",
        "reel",
        "--clock",
        "internal",
    ]
    environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "NO_COLOR": ""}
    daemon = subprocess.Popen(command, stdin=near_end, stdout=near_end, env=environment)
    try:
        while not (url := re.search(r"http://\S+/", screen.display[0])):
            if daemon.poll() is not None:
                sys.exit("livestyle did not start")
            time.sleep(0.1)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            page.goto(url[0])
            perform(page)
            terminal = as_html(screen)
            page.screenshot(path=folder / "page.png")
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            page.set_content(terminal)
            page.locator("pre").screenshot(path=folder / "terminal.png")
    finally:
        daemon.terminate()
        daemon.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "images")
