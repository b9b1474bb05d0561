"""Written dynamics, as the velocity of each note."""

from collections.abc import Sequence

import numpy as np

from livestyle.files.formats.measures import QUARTER_PULSES

# A mark is a velocity, a word of LEVELS or ACCENTS, or one of these three.
Dynamic = int | str
LOUDER, SOFTER, HAIRPIN_END = "<", ">", "end"

UNMARKED_VELOCITY = 80
# The values that ABC 2.1 suggests, continued downwards so that every mark differs from the next.
LEVELS = {"ppp": 30, "pp": 45, "p": 60, "mp": 75, "mf": 90, "f": 105, "ff": 120, "fff": 127, "pf": 90}
LEVELS |= {"p" * count: 20 for count in (4, 5, 6)} | {"f" * count: 127 for count in (4, 5, 6)}
# These stress one note. Some also give the level that follows it.
ACCENTS = dict.fromkeys(("accent", "sf", "sfz", "sffz", "fz", "rf", "rfz"), "")
ACCENTS |= {"fp": "p", "sfp": "p", "sfzp": "p", "sfpp": "pp"}

_STEP_VELOCITY = 15  # of an accent, or a hairpin that leads to no mark
_OPEN_HAIRPIN_PULSES = 8 * QUARTER_PULSES  # as for the word "cresc.", which has no end


def dynamic_in_words(text: str) -> Dynamic | None:
    """Return the mark that words such as "mf", "cresc." or "dim." stand for, if any."""
    word = text.strip(" .")
    if word in LEVELS or word in ACCENTS:
        return word
    return (
        LOUDER
        if word.startswith("cresc")
        else SOFTER
        if word.startswith(("decresc", "dimin")) or word == "dim"
        else None
    )


def velocities(marks: Sequence[tuple[float, Dynamic]], onset_pulses: Sequence[int]) -> list[int]:
    """Return the velocity at each onset.

    Marks are timed in quarters, and of two levels at once the later counts.
    """
    if not marks:
        return [UNMARKED_VELOCITY] * len(onset_pulses)
    timed = [(round(quarters * QUARTER_PULSES), mark) for quarters, mark in marks]
    accents = {pulse: mark for pulse, mark in timed if isinstance(mark, str) and mark in ACCENTS}
    changes = [(pulse, mark) for pulse, mark in timed if mark not in ACCENTS]
    changes += [(pulse, ACCENTS[mark]) for pulse, mark in accents.items() if ACCENTS[mark]]
    curve = _curve([(pulse, LEVELS.get(str(mark), mark)) for pulse, mark in changes])
    corners = sorted(curve)
    found = np.interp(onset_pulses, corners, [curve[pulse] for pulse in corners]).round().astype(int).tolist()
    for index, pulse in enumerate(onset_pulses):
        if pulse in accents:
            least = 0 if accents[pulse] == "accent" else LEVELS["f"]
            found[index] = min(max(found[index] + _STEP_VELOCITY, least), 127)
    return found


def _curve(changes: list[tuple[int, Dynamic]]) -> dict[float, int]:
    """Return the corners of the velocity's curve, by pulse."""
    # At one moment a hairpin ends, then a level is set, then the next hairpin starts.
    changes.sort(key=lambda change: (change[0], (change[1] != HAIRPIN_END) + (change[1] in (LOUDER, SOFTER))))
    level = UNMARKED_VELOCITY
    curve: dict[float, int] = {-1: level}
    for index, (pulse, mark) in enumerate(changes):
        if isinstance(mark, int):
            curve.setdefault(pulse - 0.5, level)
            curve[pulse] = level = mark
        elif mark != HAIRPIN_END:
            following, direction = changes[index + 1 : index + 3], 1 if mark == LOUDER else -1
            end = pulse + _OPEN_HAIRPIN_PULSES
            if following and (following[0][1] == HAIRPIN_END or following[0][0] < end):
                end = following[0][0]
            goals = [
                goal for at, goal in following if isinstance(goal, int) and at <= end + 2 * QUARTER_PULSES
            ]
            if end > pulse:
                curve[pulse] = level
                if goals and (goals[0] - level) * direction > 0:
                    level = goals[0]
                else:
                    level = min(max(level + direction * _STEP_VELOCITY, LEVELS["pppp"]), 127)
                curve[end - 0.5] = level
    return curve
