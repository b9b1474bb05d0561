"""Methods M1, M2 and M3 of the style conversion paper: a bar keeps its number of notes."""

from collections.abc import Sequence

import numpy as np

from livestyle.kernels.viterbi import decode_bar
from livestyle.models.choices import PaperWeights
from livestyle.models.habits import Table
from livestyle.restyle.keys import Hearing
from livestyle.restyle.line import Played, Step
from livestyle.restyle.tables import log_transition
from livestyle.restyle.target import Licence, reluctance
from livestyle.restyle.transfer import SEMITONES_APART, Transfer

BEAM_NATS = 14.0
_SQUARED_SEMITONES = (SEMITONES_APART**2).astype(np.float32)
_FORBIDDEN_NATS = 1e5


def pitch_scores(
    pitches: Sequence[int], hearing: Hearing, transfer: Transfer, weights: PaperWeights, licence: Licence
) -> Table:
    """(notes, 12): the edit model's score for each degree of the target, by equations 7 and 8."""
    degrees = [(pitch - hearing.key.tonic - transfer.rise) % 12 for pitch in pitches]
    # A wrong key would bend right notes, so pitch is edited gently until the key is clear.
    price = reluctance(licence.pitch * (0.5 + hearing.certainty / 2))
    scores = _SQUARED_SEMITONES[degrees] * (-price * weights.pitch / (2 * weights.sigma_semitones**2))
    if transfer.functions:
        scores += weights.function * hearing.certainty * transfer.functions.log_ratios(degrees)
    return scores


def keep_to_scale(scores: Table, transfer: Transfer, scale: tuple[int, ...]) -> None:
    scores[:, [degree for degree in range(12) if (degree + transfer.rise) % 12 not in scale]] -= _FORBIDDEN_NATS


def decode(
    played: Sequence[Played],
    scores: Table,
    last: Step | None,
    origin_tick: int,
    places: Sequence[int],
    tonic: int,
    transfer: Transfer,
    onset_weight: float,
    beam: float = BEAM_NATS,
) -> tuple[float, list[Step]]:
    """One bar's best score and line, going on from the last restyled note. `tonic` is the player's."""
    tonic += transfer.rise
    score, path = decode_bar(
        log_transition(transfer.torus),
        transfer.torus.log_initial,
        np.array(places, np.int32),
        scores,
        np.array([note.tick - origin_tick for note in played], np.int32),
        onset_weight,
        12 * last.place + (last.pitch - tonic) % 12 if last else -1,
        last.tick - origin_tick if last else -1,
        beam,
    )
    steps = []
    for note, (tick, degree) in zip(played, path, strict=True):
        pitch = note.pitch + (tonic + degree - note.pitch + 6) % 12 - 6  # the octave nearest the played note
        pitch += 12 * ((pitch < 0) - (pitch > 127))
        steps.append(Step(pitch, places[tick], origin_tick + tick, note.tick))
    return score, steps


def onset_weight(weights: PaperWeights, licence: Licence) -> float:
    """The price of moving a note, for each tick squared."""
    return reluctance(licence.rhythm) * weights.onset / (2 * weights.sigma_ticks**2)
