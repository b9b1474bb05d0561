"""Methods M1, M2 and M3 of the style conversion paper: a bar keeps its number of notes."""

from collections.abc import Sequence

import numpy as np

from livestyle.kernels.viterbi import decode_bar
from livestyle.models.phrase import Table
from livestyle.restyle.hearing import Hearing
from livestyle.restyle.line import LONG_AGO_TICKS, GridNote, Step, count_before
from livestyle.restyle.span import Span
from livestyle.restyle.tables import log_gaps_and_waits, log_transition
from livestyle.restyle.target import Target, reluctance
from livestyle.restyle.transfer import SEMITONES_APART, Source, Transfer

BEAM_NATS = 14.0
_SQUARED_SEMITONES = (SEMITONES_APART**2).astype(np.float32)
_FORBIDDEN_NATS = 1e5


class PaperSearch:
    """Decodes each note once, as the paper does. With a delay of a bar or more that is a bar at a time."""

    def __init__(self, target: Target, source: Source) -> None:
        self._target, self._source = target, source
        self._steps: list[Step] = []  # decoded, but not committed yet

    def decode(self, span: Span, line: Sequence[Step]) -> list[Step]:
        played, stop_tick = span.played, min(span.bar_lines[1], span.heard_tick)
        matched = {step.match for step in line}
        steps = [step for step in self._steps if step.tick >= span.start_tick and step.match not in matched]
        matched.update([step.match for step in steps])
        # A note that turns out to be melody only after a later one was decoded is too late.
        first_tick = max([span.start_tick, *[(step.match or 0) + 1 for step in steps]])
        new = [n for n in played if first_tick <= n.tick < stop_tick and n.tick not in matched]
        start_tick = max(span.start_tick, steps[-1].tick + 1) if steps else span.start_tick
        new = new[max(0, len(new) - (stop_tick - start_tick)) :]  # each note needs a tick of its own
        if new:
            places = span.places[start_tick - span.start_tick : stop_tick - span.start_tick]
            found = self._source.transfer(span.hearing.component, self._target)
            steps += decode(new, [*line, *steps], start_tick, places, span.hearing, found, self._target)[1]
        self._steps = steps
        # The next bar's notes, as they were played, tell where this bar's last note should end.
        return steps + [note.unchanged() for note in played[count_before(played, stop_tick) :]]

    def commit(self, span: Span, line: Sequence[Step], steps: Sequence[Step]) -> None:
        """The line so far is all that these methods remember."""


def decode(
    played: Sequence[GridNote],
    line: Sequence[Step],
    origin_tick: int,
    places: Sequence[int],
    hearing: Hearing,
    found: Transfer,
    target: Target,
    beam: float = BEAM_NATS,
) -> tuple[float, list[Step]]:
    """One bar's best score and steps, going on from the last note of `line`."""
    if not played:
        return 0.0, []
    # M1's table is of pitch classes as they were written, whatever the key.
    tonic = 0 if target.chosen_method == "m1" else hearing.key.tonic + found.rise
    weights = target.preset.choices.weights
    score, path = decode_bar(
        log_transition(found.torus),
        found.torus.log_initial,
        *log_gaps_and_waits(found.torus),
        np.array(places, np.int32),
        _pitch_scores(played, tonic, hearing, found, target),
        np.array([note.tick - origin_tick for note in played], np.int32),
        reluctance(target.licence.rhythm) ** 2 * weights.onset / (2 * weights.sigma_ticks**2),
        12 * line[-1].place + (line[-1].pitch - tonic) % 12 if line else -1,
        max(line[-1].tick - origin_tick, -LONG_AGO_TICKS) if line else -1,
        beam,
    )
    steps = []
    for note, (tick, degree) in zip(played, path, strict=True):
        pitch = note.pitch + (tonic + degree - note.pitch + 6) % 12 - 6  # the octave nearest the played note
        pitch += 12 * ((pitch < 0) - (pitch > 127))
        steps.append(Step(pitch, places[tick], origin_tick + tick, note.tick))
    return score, steps


def _pitch_scores(
    played: Sequence[GridNote], tonic: int, hearing: Hearing, found: Transfer, target: Target
) -> Table:
    """(notes, 12): the edit model's score for each degree of the target, by equations 7 and 8."""
    choices = target.preset.choices
    degrees = [(note.pitch - tonic) % 12 for note in played]
    # A wrong key would bend right notes, so pitch is edited gently until the key is clear.
    price = reluctance(target.licence.pitch * (0.5 + hearing.certainty / 2)) * choices.weights.pitch
    scores = _SQUARED_SEMITONES[degrees] * np.float32(-price / (2 * choices.weights.sigma_semitones**2))
    if found.functions:
        scores += choices.weights.function * hearing.certainty * found.functions.log_ratios(degrees)
    if choices.scale:
        outside = [d for d in range(12) if (tonic + d - hearing.key.tonic) % 12 not in choices.scale]
        scores[:, outside] -= _FORBIDDEN_NATS
    return scores
