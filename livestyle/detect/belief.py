"""What the detector says. Light to import: no NumPy."""

from typing import Literal, NamedTuple

Verdict = Literal["sure", "not sure", "none of these"]


class Belief(NamedTuple):
    label: str | None  # the best guess; None with "none of these", and before there is anything to go on
    verdict: Verdict
    scores: dict[str, float]  # every candidate's probability; what they leave of 1 is "none of these"
