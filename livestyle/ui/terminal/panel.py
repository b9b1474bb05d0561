"""The terminal readout's picture: a scene in, lines of Rich segments out.

Lines are built by hand, not with Rich's tables and layouts, because measuring those on every
beat would cost more than all the rest of the daemon.
"""

import textwrap
from functools import cache

from rich.cells import set_cell_size
from rich.segment import Segment
from rich.style import Style

from livestyle.engine.events import BarClosed, Beat, Notice, Status
from livestyle.music.meter import Meter
from livestyle.ui.palette import ALARM, FAINT, GOOD, GROUND, INK, PANEL, PLAYED, RESTYLED
from livestyle.ui.terminal.lettering import HALF_BLOCKS, large
from livestyle.ui.terminal.lines import ports_text, verdict_text
from livestyle.ui.terminal.scene import Scene, Span
from livestyle.ui.text import printable

Line = list[Segment]

_BAR_COLUMNS = 24  # whole columns for eighths and for triplets
_TOGETHER_QUARTERS, _LEGATO_QUARTERS = 0.06, 0.25
_METER_COLUMNS = 19
_METER_ROWS = 3
_NOTICE_COLOURS = {"info": GOOD, "warning": RESTYLED, "error": ALARM}
_CLOCK_STATES = {
    "waiting": "your first note is the downbeat",
    "count-in": "counting in",
    "stopped": "stopped",
    "lost": "clock lost: running on",
}


def draw(scene: Scene, columns: int, rows: int, key_help: dict[str, str]) -> list[Line]:
    """Return the picture as exactly `rows` lines of `columns` cells. It is designed for 80 × 24."""
    width = columns - 2
    lines = [_title(scene, width)]
    if status := scene.shown:
        lines += [*_headline(status, scene.beat, width), _settings(status, scene.beat, width), _clock(status)]
        lines += _parts(status, scene.part, width)
        below = [
            *_notice(scene.notice, width),
            *_hearing(scene.bars[-1] if scene.bars else None, width),
            _bank(status, width),
        ]
        if key_help:
            below.append(
                [part for key, does in key_help.items() for part in (_ink(key), _ink(f" {does}  ", FAINT))]
            )
        lines += _rolls(scene, status, width, rows - len(lines) - len(below)) + below
    else:
        lines += _notice(scene.notice, width)
    lines += [[]] * (rows - len(lines))
    return [
        Segment.adjust_line_length([_ink(" "), *line], columns, _style(INK, GROUND)) for line in lines[:rows]
    ]


@cache
def _style(colour: str, ground: str, bold: bool = False) -> Style:
    if colour == GROUND:  # as reverse video, a highlight survives NO_COLOR
        return Style(color=ground, bgcolor=colour, bold=bold, reverse=True)
    return Style(color=colour, bgcolor=ground, bold=bold)


def _ink(text: str, colour: str = INK, ground: str = GROUND, *, bold: bool = False) -> Segment:
    return Segment(text, _style(colour, ground, bold))


def _apart(left: Line, right: Line, width: int) -> Line:
    """Return `left` and `right` at the two margins of one line. If they do not fit, `left` is cut."""
    room = max(0, width - Segment.get_line_length(right))
    return Segment.adjust_line_length(left, room, _style(INK, GROUND)) + right


def _gauge(share: float, cells: int, colour: str) -> Line:
    filled = round(share * cells)
    return [_ink("■" * filled, colour), _ink("·" * (cells - filled), FAINT)]


def _title(scene: Scene, width: int) -> Line:
    ready = scene.ready
    ports = printable(ports_text(ready)) if ready else ""
    web = [_ink(f" {ready.web}", PLAYED)] if ready and ready.web else []
    recording = _ink("● REC  " if ready and ready.take else "", ALARM)
    return _apart([_ink("livestyle  ", bold=True), recording, _ink(ports, FAINT)], web, width)


def _headline(status: Status, beat: Beat | None, width: int) -> list[Line]:
    number = large(str(beat.bar) if beat and status.state != "waiting" else "-", 24)
    name = large(printable(status.style), width - len(number[1]) - 6)
    colour = FAINT if status.bypass else RESTYLED
    return [
        _apart([_ink(left, colour, bold=True)], [_ink(label, FAINT), _ink(right)], width)
        for left, label, right in zip(name, ("", "", " bar "), number, strict=True)
    ]


def _settings(status: Status, beat: Beat | None, width: int) -> Line:
    left = [
        _ink("amount ", FAINT),
        *_gauge(status.amount / 2, 10, RESTYLED),
        _ink(f" {status.amount:.2f}  ", bold=True),
    ]
    if status.pending:
        left += [_ink("next ", FAINT), _ink(f" {printable(status.pending)} ", GROUND, RESTYLED, bold=True)]
    else:
        left += [
            _ink("delay ", FAINT),
            _ink(f"{status.delay}  "),
            _ink("variation ", FAINT),
            _ink(str(status.variation)),
        ]
    lamps = []
    if beat and status.state != "waiting":
        size = max(1, min(5, 24 // beat.beats - 1))
        lit = RESTYLED if beat.beat == 1 else INK
        for count in range(1, beat.beats + 1):
            lamps.append(_ink(" " + "▄" * size, lit) if count == beat.beat else _ink(" " + "▁" * size, FAINT))
    return _apart(left, lamps, width)


def _clock(status: Status) -> Line:
    line = [
        _ink(f"{status.bpm:.0f} bpm  {status.meter}", bold=True),
        _ink(f"  {status.clock} clock  ", FAINT),
        _ink(f"{status.key}  " if status.key else "", bold=True),
    ]
    flags = {
        "BYPASS": status.bypass,
        "HOLD": status.hold,
        "KEY LOCKED": status.key_locked,
        "CLICK": status.click,
        f"{status.accompaniment.upper()} BACKING": status.accompaniment != "follow",
        "INSTANT": status.mode == "instant",
        str(status.turn).upper(): status.turn,
        f"LEARN {status.learning}": status.learning,
    }
    for flag in filter(flags.get, flags):
        line += [_ink(f" {flag} ", GROUND, ALARM if flag == "BYPASS" else INK, bold=True), _ink(" ")]
    return [*line, _ink(_CLOCK_STATES.get(status.state, ""), ALARM if status.state == "lost" else GOOD)]


def _parts(status: Status, chosen: int | None, width: int) -> list[Line]:
    """Return a cell for each part, in as many rows as they need. A single part needs none."""
    if len(status.parts) < 2:
        return []
    cells = [_ink("tab part  ", FAINT)]
    for number, part in enumerate(status.parts):
        style = part.style + (f"→{part.pending}" if part.pending else "")
        text = f" {part.name or number + 1}: {style} {'bypass' if part.bypass else f'{part.amount:.1f}'} "
        cells.append(_ink(printable(text), *((GROUND, RESTYLED) if number == chosen else (INK, GROUND))))
    lines: list[Line] = [[]]
    for cell in cells:
        if Segment.get_line_length(lines[-1]) + cell.cell_length > width:
            lines.append([])
        lines[-1].append(cell)
    return lines


def _rolls(scene: Scene, status: Status, width: int, rows: int) -> list[Line]:
    """Return the last bars side by side, each as played above and as restyled below."""
    lane_rows = (rows - 2) // 2
    if lane_rows < 1:
        return [[]] * rows
    count = max(1, (width + 1) // (_BAR_COLUMNS + 1))
    downbeats = list(scene.downbeats)[-count:]
    edges = [beat.quarters for beat in downbeats]
    now_quarters = 0.0
    if scene.beat and edges:
        edges.append(edges[-1] + Meter.parse(status.meter).bar_quarters)
        now_quarters = scene.beat.quarters
    played, restyled = (
        _uppermost([span for span in track.spans if edges and span.end_quarters > edges[0]])
        for track in scene.tracks.values()
    )
    pitches = [span.pitch for span in played + restyled] or [60]
    styles = {bar.bar: f"as {printable(bar.style)}" if bar.amount else "unchanged" for bar in scene.bars}
    gap = _ink(" " * ((width - count * _BAR_COLUMNS) // max(1, count - 1)))

    lines: list[Line] = [[] for _ in range(rows)]
    for index in range(count):
        beat = downbeats[index] if index < len(downbeats) else None
        captions = (_played_caption(beat.bar, scene), styles.get(beat.bar, "")) if beat else ("", "")
        column: list[Segment] = []
        for caption, spans, colour in zip(captions, (played, restyled), (PLAYED, RESTYLED), strict=True):
            dots = _dots(spans, edges[index], edges[index + 1], now_quarters) if beat else []
            column.append(_ink(set_cell_size(caption, _BAR_COLUMNS), colour))
            column += (_ink(row, colour, PANEL) for row in _lane(dots, min(pitches), max(pitches), lane_rows))
        for line, segment in zip(lines[rows - len(column) :], column, strict=True):
            line += [segment, gap]
    return lines


def _uppermost(spans: list[Span]) -> list[Span]:
    """Leave out the notes that start under another. A lane is too low to show both chords and a melody."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start_quarters):
        last = kept[-1] if kept else None
        if last and span.start_quarters < last.start_quarters + _TOGETHER_QUARTERS:
            kept[-1] = span if span.pitch > last.pitch else last
        elif (
            not last or span.pitch >= last.pitch or last.end_quarters < span.start_quarters + _LEGATO_QUARTERS
        ):
            kept.append(span)
    return kept


def _played_caption(number: int, scene: Scene) -> str:
    """Return the bar's number with as many of its chords as fit."""
    chords = next((bar.chords for bar in reversed(scene.bars) if bar.bar == number), ())
    return textwrap.shorten(f"bar {number} {' '.join(chords) or 'played'}", _BAR_COLUMNS, placeholder="…")


def _dots(spans: list[Span], start: float, end: float, now_quarters: float) -> list[tuple[int, int]]:
    """Return the (column, pitch) of each dot in a bar. Notes stop a column short, so that repeats show."""
    scale = _BAR_COLUMNS / max(end - start, 1e-6)
    dots = []
    for span in spans:
        first = round((span.start_quarters - start) * scale)
        last = round((min(span.end_quarters, now_quarters - span.delay_quarters) - start) * scale)
        columns = range(max(0, first), min(_BAR_COLUMNS, max(first + 1, last - 1)))
        dots += [(column, span.pitch) for column in columns]
    return dots


def _lane(dots: list[tuple[int, int]], lowest: int, highest: int, rows: int) -> list[str]:
    """Return the dots as `rows` lines. Half a cell is a semitone, or more if the range would not fit."""
    scale = min(1.0, (2 * rows - 1) / max(1, highest - lowest))
    cells = [[0] * _BAR_COLUMNS for _ in range(rows)]
    for column, pitch in dots:
        row, half = divmod(int(rows + ((highest + lowest) / 2 - pitch) * scale), 2)
        cells[row][column] |= 1 << half
    return ["".join([HALF_BLOCKS[cell] for cell in row]) for row in cells]


def _hearing(bar: BarClosed | None, width: int) -> list[Line]:
    if not bar or not bar.heard:
        return [[]] * (_METER_ROWS + 1)
    sure = bar.verdict == "sure"
    lines = [
        [_ink("sounds like ", FAINT), _ink(printable(verdict_text(bar)), PLAYED if sure else INK, bold=True)]
    ]
    # If there is no room for all, the likeliest are shown; each keeps its place in the order.
    across = max(1, (width + 2) // (_METER_COLUMNS + 1))
    likeliest = set(sorted(bar.heard, key=bar.heard.__getitem__)[-across * _METER_ROWS :])
    lines += [[] for _ in range(_METER_ROWS)]
    for index, name in enumerate(name for name in bar.heard if name in likeliest):
        lines[1 + index % _METER_ROWS] += [
            _ink(set_cell_size(printable(name), 9) + " ", INK if sure and name == bar.label else FAINT),
            *_gauge(bar.heard[name], 8, PLAYED),
            _ink("  "),
        ]
    return lines


def _notice(notice: Notice | None, width: int) -> list[Line]:
    if not notice:
        return [[]]
    rows = textwrap.wrap(printable(notice.text.replace("\n", " ")), max(10, width), max_lines=5)
    return [[_ink(row, _NOTICE_COLOURS[notice.level])] for row in rows]


def _bank(status: Status, width: int) -> Line:
    """Return as much of the bank as fits on a line, centred on the style that was chosen last."""
    line = []
    middle = 0
    for number, name in enumerate(status.bank):
        colour, ground = (GROUND, RESTYLED) if name == status.style else (FAINT, PANEL)
        line.append(
            _ink(
                f" {number} {printable(name or '(broken)')} ",
                RESTYLED if name == status.pending else colour,
                ground,
            )
        )
        if name == (status.pending or status.style):
            middle = Segment.get_line_length(line) - line[-1].cell_length // 2
    excess = min(middle - width // 2, Segment.get_line_length(line) - width)
    while excess > 0:
        excess -= line.pop(0).cell_length
    while len(line) > 1 and Segment.get_line_length(line) > width:
        line.pop()
    return Segment.adjust_line_length(line, width, _style(FAINT, PANEL))
