"""The readout as plain lines, for a log or a pipe."""

import os
import sys

from livestyle.engine.events import BarClosed, Event, Learned, Notice, Status
from livestyle.live.remote import Ready
from livestyle.ui.text import printable


def can_draw() -> bool:
    """Whether standard output can show the full readout, which moves the cursor and draws with blocks."""
    is_unicode = sys.stdout.encoding.lower().startswith("utf")
    return sys.stdout.isatty() and is_unicode and os.environ.get("TERM") not in ("dumb", "unknown")


def plain_line(event: Event | Ready) -> str | None:
    """Return the line to print for a bar or a message, and None for any other event."""
    match event:
        case Ready():
            line = f"ready: {ports_text(event)}" + (f"; the page is at {event.web}" if event.web else "")
            line += f"; recording to {event.take}" if event.take else ""
        case BarClosed():
            line = (
                f"bar {event.bar:<4} {event.meter} at {event.bpm:.0f}  {event.key or 'no key':<9} "
                f"{', '.join(event.styles) or event.style:<10} amount {event.amount:.2f}"
            )
            if event.chords:
                line += f"  chords: {' '.join(event.chords)}"
            if event.heard:
                line += f"  heard: {verdict_text(event)}"
        case Notice():
            line = event.text if event.level == "info" else f"{event.level}: {event.text}"
        case Learned(binding):
            number = "change" if binding.number is None else binding.number
            line = f"{binding.message} {number} now works {binding.action}"
        case Status(learning=action) if action:
            line = f"press or turn the control for {action}"
        case _:
            return None
    return printable(line.replace("\n", " "))


def ports_text(ready: Ready) -> str:
    return f"in {ready.input}, out {ready.output}" if ready.input else "no MIDI ports"


def verdict_text(bar: BarClosed) -> str:
    if bar.verdict == "sure" and bar.label:
        return f"{bar.label} ({bar.heard[bar.label]:.0%})"
    return bar.verdict or "not sure"
