"""Turns what a style has learned, and how far the player lets it go, into what the search reads."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from livestyle.kernels.search import Language, Tariff
from livestyle.models.language import Emphasis, compiled
from livestyle.models.style import StyleModel
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.target import Licence, reluctance


class Balance(NamedTuple):
    """The numbers that are set by hand. They are the same for every style, and prices are in nats."""

    # How much each learned model counts, where 1 is as it was fitted.
    emphasis: Emphasis = Emphasis(
        phrase=1.6, recalled_gap=0.0, recalled_interval=0.7, gap_contrast=1.2, pitch_contrast=2.5
    )
    edits: float = 0.3
    functions: float = 0.2  # the paper's α1
    harmony: float = 0.6
    implied_harmony: float = 0.05  # a factor on the harmony's prices where no accompaniment sounds the chord
    recoloured_harmony: float = 0.6  # likewise, for a played note after a change of mode

    # Staying with the player. The first three grow with the played note's length.
    lose: float = 4.0  # a played note that nothing stands for
    alter: float = 0.3  # a semitone squared
    move: float = 0.02  # a tick squared
    stray: float = 0.25  # a tick spent one standard deviation of the tune away from it
    silence: float = 0.4  # a tick for which the player has come in after a rest, and the line has not
    cadence: float = 0.5  # a tick for which a phrase rests on another note than its own

    # The likeliest line is barer and duller than a real one. These find a typical line instead.
    note: float = 2.0  # given back for each note
    crowding: float = 4.0  # a note, where the line is e times as busy as the style's usual passage,
    excess: float = 8.0  # and as its dense ones
    fatigue: float = 2.5  # one more equal note, for each bar by which the run has grown long
    restrike: float = 1.5  # a repeated note that was not played so, and twice that for a third
    see_saw: float = 1.9  # going straight back to the note before
    pitch_noise: float = 0.45
    rhythm_noise: float = 0.7

    # The accompaniment.
    clash: float = 4.5  # a new note on the beat, or held into one, a semitone from what sounds
    accompanied: float = 1.2  # given back for each note, or the harmony's prices would thin the line
    rub: float = 6.5  # a note just beside one of the accompaniment's
    smear: float = 6.0  # an added note outside the chord, under the sustain pedal


BALANCE = Balance()
FIRMEST = 20.0  # past this, holding to the played curve would forbid the edits that are allowed

_SALIENCE = 0.3 + np.arange(2 * BEAT_TICKS + 1) / BEAT_TICKS  # by the ticks to the next note
_GUMBEL = -np.log(-np.log((np.arange(256) + 0.5) / 256)) - np.euler_gamma
_CLASHES = np.array([0, 0, 0, 1, 1])  # which of the relations to the harmony are a semitone
_CLASH_BY_STRENGTH = 0.2, 1, 1  # off the beat it is mostly a passing note
_RELUCTANCE_NATS = 4.0  # for any edit, with each step of reluctance past 1


@lru_cache(maxsize=16)
def language(model: StyleModel, source: Mixture) -> Language:
    return compiled(model.phrase, model.mixture, model.experts, source, BALANCE.emphasis)


def _freedom(model: StyleModel) -> float:
    """A factor on the noise: about 1 for a style that runs evenly, and up to 2 for one whose pace varies."""
    sparse, _, dense = model.manner.notes_per_beat.tolist()
    return float(0.25 + 2.5 * abs(np.log(dense / sparse))) ** 0.5


@lru_cache(maxsize=16)
def tariff(model: StyleModel, licence: Licence) -> Tariff:
    """Above 1, a licence divides the prices of its edits. Below 1, it adds to them until none is made."""
    b, rates, consonance = BALANCE, model.rates, model.consonance
    overall, pitch, rhythm, density = map(reluctance, licence)
    recount = _RELUCTANCE_NATS * max(0, density - 1)
    # Where pitch is held back more than the rest, ornaments stay near the played note too.
    wander = max(0, pitch - overall) * np.arange(len(rates.away))
    freedom = _freedom(model)
    return Tariff(
        {
            "keep": b.edits * np.log(rates.keep),
            "add": b.edits * min(density, 1) * np.log1p(-rates.keep) - recount,
            "merge": b.edits * min(density, 1) * np.log(rates.merge) - recount,
            "shift": b.edits * min(rhythm, 1) * np.log(rates.shift / rates.shift.max(axis=1, keepdims=True)),
            "away": b.edits * min(pitch, 1) * np.log(rates.away / rates.away.max()) / 2 - wander,
            "function": b.functions,
            "salience": _SALIENCE,
            "lose": b.lose * min(overall, FIRMEST),
            "alter": b.alter * pitch + _RELUCTANCE_NATS * max(0, pitch - 1),
            "move": b.move * rhythm**2 + _RELUCTANCE_NATS / 25 * max(0, rhythm**2 - 1),
            "cadence": b.cadence,
            "strike": b.harmony * consonance.strike - b.clash * np.outer(_CLASH_BY_STRENGTH, _CLASHES),
            "hold": b.harmony * consonance.hold - b.clash * _CLASHES,
            "leap": b.harmony * consonance.leap,
            "implied": b.implied_harmony,
            "note": b.note,
            "paces": model.manner.notes_per_beat,
            "crowding": b.crowding * min(licence.density, 1),
            "excess": b.excess * min(licence.density, 1),
            "noises": _GUMBEL,
            "pitch_noise": b.pitch_noise * freedom,
            "rhythm_noise": b.rhythm_noise * freedom,
            "restrike": b.restrike,
            "see_saw": b.see_saw,
            "fatigue": b.fatigue,
            "silence": b.silence,
            "accompanied": b.accompanied,
            "rub": b.rub,
            "smear": b.smear,
        }
    )
