"""The order in which written measures are played: repeats, endings, parts, da capo, segno and coda.

Every notation's reader reports the same signs, each at its time as written. A sign is moved to a bar
line, and lines are counted from 0, so that measure n runs from line n to line n + 1.

Where the signs leave a choice, this does what players do. A repeat with no start goes back to the
latest section or repeat. After a da capo or dal segno, repeats are not taken again.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from livestyle.files.formats.limits import MAX_BARS, check_limit


class Kind(Enum):
    REPEAT_START = auto()
    REPEAT_END = auto()
    ENDING = auto()
    ENDING_STOP = auto()
    SECTION = auto()  # where a repeat with no start goes back to
    MOVEMENT = auto()  # where a da capo goes back to
    PART = auto()
    SEGNO = auto()
    CODA = auto()  # the sign, which stands both where the coda starts and where one leaves for it
    TO_CODA = auto()
    FINE = auto()
    DA_CAPO = auto()
    DAL_SEGNO = auto()


REPEATS = (Kind.REPEAT_START, Kind.REPEAT_END, Kind.ENDING, Kind.ENDING_STOP, Kind.SECTION)
CLOSING = (Kind.TO_CODA, Kind.FINE, Kind.DA_CAPO, Kind.DAL_SEGNO)  # these act when their measure is over


class Sign(NamedTuple):
    quarters: float
    kind: Kind
    passes: tuple[int, ...] = ()  # those on which an ending is played; or how many a repeat has in all
    label: str = ""  # a part's name; or "fine" or "coda", where a jump says how far to play


_WORDS = [
    (re.compile(pattern, re.IGNORECASE), kind)
    for pattern, kind in (
        (r"\b(senza|no|without) d", None),
        (r"\b(d\. ?c(\b|al)|dc ?al|da ?capo)", Kind.DA_CAPO),
        (r"\b(d\. ?s(\b|al)|ds ?al|dal ?segno)", Kind.DAL_SEGNO),
        (r"^\W*(to|al|alla|da) ?coda", Kind.TO_CODA),
        (r"^\W*fine\W*$", Kind.FINE),
        (r"^\W*coda\W*$|^𝄌$", Kind.CODA),
        (r"^\W*segno\W*$|^𝄋$", Kind.SEGNO),
    )
]


def sign_in_words(text: str, quarters: float = 0.0) -> Sign | None:
    """Return the sign that words such as "D.S. al Coda" or "Fine" stand for, if any."""
    text = text[:80].strip()
    kind = next((kind for pattern, kind in _WORDS if pattern.search(text)), None)
    goal = re.search("al ?(fine|coda)", text.lower())
    return Sign(quarters, kind, label=goal[1] if goal else "") if kind else None


def ending_passes(text: str) -> tuple[int, ...]:
    """Return the passes that a label such as `1`, `1,3` or `1-3` names."""
    spans = re.findall(r"(\d\d?)(?:\.? ?[-–] ?(\d\d?))?", text[:80])
    return tuple(sorted({n for low, high in spans for n in range(int(low), int(high or low) + 1) if n}))


def play_order(
    signs: Sequence[Sign], line_quarters: Sequence[float], parts: Sequence[str], tell: Callable[[str], object]
) -> list[int]:
    """Return the index of each measure as it is played.

    `parts` is the order of the labelled parts, if given.
    """
    form = _Form(signs, line_quarters, tell)
    labelled = {sign.label: line for line, sign in sorted(form.at[Kind.PART].items(), reverse=True)}
    if missing := [part for part in parts if part not in labelled]:
        tell(f"its order of parts is not followed, since no part is labelled {missing[0][:20]}")
    if parts and not missing:
        form.play_parts(parts, labelled)
    else:
        form.play(0, form.count, jumps=True)
    if unplayed := sorted(set(range(form.count)) - set(form.played)):
        tell(f"its repeats and jumps never reach {len(unplayed)} of its bars, from bar {unplayed[0] + 1}")
    return form.played


@dataclass
class _Endings:
    """The first, second and further endings of one repeat."""

    spans: list[range] = field(default_factory=list)  # the measures of each
    passes: int = 2
    start: int = 0  # the line that the repeat goes back to


class _Form:
    def __init__(
        self, signs: Sequence[Sign], line_quarters: Sequence[float], tell: Callable[[str], object]
    ) -> None:
        self.count, self.played, self._tell = len(line_quarters) - 1, list[int](), tell
        self.at: dict[Kind, dict[int, Sign]] = {kind: {} for kind in Kind}
        for sign in signs:
            self.at[sign.kind].setdefault(_line_of(sign, line_quarters), sign)
        self._lines = {kind: sorted(found) for kind, found in self.at.items()}
        self._jumps = self.at[Kind.DA_CAPO] | self.at[Kind.DAL_SEGNO]
        self._endings: dict[int, tuple[range, _Endings]] = {}  # by each ending's first line
        self._repeats: dict[int, tuple[int, int]] = {}  # by last line: the first line, and the passes
        self._find_repeats(self._group_endings())
        if not self._jumps and (self.at[Kind.SEGNO] or self.at[Kind.TO_CODA]):
            tell("it has a segno or a coda sign, but no D.S. or D.C. that would use it")

    def _after(self, line: int, *kinds: Kind) -> int:
        """Return the next line that has one of these signs, or else one past the last line."""
        places = ((self._lines[kind], bisect_right(self._lines[kind], line)) for kind in kinds)
        return min((lines[at] for lines, at in places if at < len(lines)), default=self.count + 1)

    def _before(self, line: int, kind: Kind) -> int | None:
        at = bisect_left(self._lines[kind], line)
        return self._lines[kind][at - 1] if at else None

    def _group_endings(self) -> list[_Endings]:
        """Work out how far each ending reaches, which notations often leave open."""
        groups: list[_Endings] = []
        signs, is_continued = self.at[Kind.ENDING], False
        for first in (line for line in self._lines[Kind.ENDING] if line < self.count):
            if not is_continued:
                groups.append(_Endings())
            group, following = groups[-1], self._after(first, Kind.ENDING)
            repeat_end = self._after(first, Kind.REPEAT_END)
            limit = min(self._after(first, Kind.REPEAT_START, Kind.PART, Kind.MOVEMENT), self.count)
            is_continued = following < limit and signs[following].passes[0] > signs[first].passes[0]
            end = min(following, repeat_end, limit)
            if not is_continued and (group.spans or end != repeat_end):
                end = min(end, self._after(first, Kind.ENDING_STOP))
                if (
                    group.spans
                    and end - first > len(group.spans[0]) + 1
                    and end not in self.at[Kind.ENDING_STOP]
                ):
                    end = first + len(group.spans[0])  # the rest is the next section
            is_alone = not is_continued and not group.spans and end == repeat_end
            group.passes = max(group.passes, signs[first].passes[-1] + is_alone)
            group.spans.append(range(first, end))
        return [group for group in groups if self.at[Kind.ENDING][group.spans[0].start].passes[0] == 1]

    def _find_repeats(self, groups: list[_Endings]) -> None:
        """Pair the end of each repeat with its start."""
        firsts = {group.spans[0].start: group for group in groups}
        opened: list[int] = []  # the starts that wait for an end; repeats may be nested
        section, group = 0, None  # where an end with no start goes back to
        for line in range(self.count + 1):
            if group and line == group.spans[-1].stop:
                section, group = line, None
            elif not group and line and (sign := self.at[Kind.REPEAT_END].get(line)):
                self._repeats[line] = (
                    opened.pop() if opened else section,
                    sign.passes[0] if sign.passes else 2,
                )
                section = line
            if line in firsts:
                group = firsts[line]
                group.start = opened.pop() if opened else section
                self._add_endings(group)
            elif any(line in self.at[kind] for kind in (Kind.SECTION, Kind.PART, Kind.MOVEMENT)):
                section = line
            if line in self.at[Kind.REPEAT_START] and line < self.count:
                if line in self.at[Kind.SECTION] or line in self.at[Kind.PART]:
                    self._left_open(opened)  # it was forgotten, since a new section has begun
                opened.append(line)
        self._left_open(opened)

    def _left_open(self, opened: list[int]) -> None:
        while opened:
            self._tell(f"the repeat that starts at bar {opened.pop() + 1} has no end, so it is played once")

    def _add_endings(self, group: _Endings) -> None:
        for span in group.spans:
            self._endings[span.start] = span, group
            # An ending goes back while passes remain, even if its repeat sign was left out.
            has_sign = span.stop in self.at[Kind.REPEAT_END]
            if has_sign or (len(group.spans) > 1 and span.stop not in self._jumps):
                self._repeats[span.stop] = group.start, group.passes

    def play_parts(self, parts: Sequence[str], labelled: dict[str, int]) -> None:
        """Play the labelled parts in this order. No da capo is taken, since the order replaces it."""
        starts = sorted(labelled.values())
        ends = dict(pairwise([*starts, self.count]))
        self.play(0, starts[0])  # an introduction or a pickup
        totals, turns = Counter(parts), Counter[str]()
        for part in parts:
            turns[part] += 1
            self.play(labelled[part], ends[labelled[part]], turn=(turns[part], totals[part]))

    def play(self, first: int, end: int, *, jumps: bool = False, turn: tuple[int, int] = (1, 1)) -> None:
        """Add the measures between two lines. `turn` is which playing of a part this is, of how many."""
        returns: Counter[int] = Counter()  # how often each repeat has gone back, by its first line
        line, jumped_from = first, -1
        while line < end:
            if line in self._endings:
                span, group = self._endings[line]
                number = returns[group.start] + 1
                if group.spans[0].start < jumped_from:
                    number = self._last_pass(group)
                elif self._is_for_turns(group, turn[1]):
                    number, returns[group.start] = turn[0], group.passes
                if number not in self.at[Kind.ENDING][line].passes:
                    line = span.stop
                    continue
            self.played.append(line)
            check_limit(len(self.played), MAX_BARS, "bars when its repeats are played out")
            line += 1
            start, passes = self._repeats.get(line, (0, 0))
            if line <= jumped_from:
                line = self._leave(line, jumped_from)
            elif returns[start] + 1 < passes and start >= jumped_from:
                returns[start] += 1
                for inner in range(start + 1, line):
                    returns.pop(inner, None)
                line = max(start, first)
            elif jumps and line in self._jumps and (target := self._jump_target(line)) is not None:
                line, jumped_from = target, line

    def _is_for_turns(self, group: _Endings, turns: int) -> bool:
        """Return whether each ending is for one playing of its part, and not for a repeat inside it."""
        has_repeat = group.spans[0].stop in self.at[Kind.REPEAT_END]
        return turns == group.passes and (turns > 2 or not has_repeat)

    def _last_pass(self, group: _Endings) -> int:
        """After a jump, the ending to play is the one that leads out of the piece, or else the last."""
        for span in group.spans:
            if self._after(span.start, Kind.FINE, Kind.TO_CODA) <= span.stop:
                return self.at[Kind.ENDING][span.start].passes[0]
        return group.passes

    def _jump_target(self, line: int) -> int | None:
        if self._jumps[line].kind is Kind.DA_CAPO:
            return self._before(line, Kind.MOVEMENT) or 0
        # A segno in the bar of the D.S. is usually part of its wording.
        segno = self._before(line - 1, Kind.SEGNO)
        segno = self._before(line, Kind.SEGNO) if segno is None else segno
        if segno is None:
            self._tell(f"the D.S. in bar {line} has no segno before it, so it is not taken")
        return segno

    def _leave(self, line: int, jumped_from: int) -> int:
        """Return where to go on from this line after a jump.

        Music written after the jump follows the Fine.
        """
        goal = self._jumps[jumped_from].label
        if line in self.at[Kind.FINE] and goal != "coda":
            return jumped_from
        if line in (self.at[Kind.TO_CODA] or self.at[Kind.CODA]) and goal != "fine":
            coda = self._after(jumped_from - 1, Kind.CODA)
            return coda if coda < self._after(jumped_from - 1, Kind.MOVEMENT) else jumped_from
        return line


def _line_of(sign: Sign, line_quarters: Sequence[float]) -> int:
    """Return the next bar line for a sign that closes a measure, and the nearest for any other."""
    after = min(bisect_left(line_quarters, sign.quarters - 1e-6), len(line_quarters) - 1)
    if sign.kind in CLOSING or not after:
        return after
    return after - (sign.quarters - line_quarters[after - 1] <= line_quarters[after] - sign.quarters)
