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
    """The few numbers that are set by hand. They are the same for every style, and prices are in nats."""

    # How much each learned model counts. 1 is as it was fitted.
    emphasis: Emphasis = Emphasis(
        recalled_gap=0.0, recalled_interval=0.5, gap_contrast=0.8, pitch_contrast=1.3
    )
    edits: float = 0.5
    functions: float = 0.4  # the paper's α1
    harmony: float = 2.0
    implied_harmony: float = 0.1  # as a share of `harmony`, where no accompaniment sounds the chord
    # Staying with the player. The first three are for a note one beat long, and grow with its length.
    lose: float = 4.0  # a played note that nothing stands for
    alter: float = 0.8  # a semitone squared
    move: float = 0.03  # a tick squared
    stray: float = 0.25  # a tick spent one standard deviation of the tune away from it
    cadence: float = 0.5  # a tick for which a phrase rests on another note than its own
    # The likeliest line is duller than a real one. These draw a typical line instead.
    pitch_noise: float = 0.45
    rhythm_noise: float = 0.5
    note: float = 1.0  # the share of the style's mean surprise that each note is given back
    crowding: float = 5.0  # a note, where the line is e times as busy as the style
    restrike: float = 0.5  # an added note that only repeats the last
    see_saw: float = 0.7  # going straight back to the note before
    # The accompaniment.
    rub: float = 4.0  # a note just beside one of the accompaniment's
    smear: float = 4.0  # an added note outside the chord, under the sustain pedal
    x: dict[str, float] = {}  # noqa: RUF012


BALANCE = Balance()
FIRMEST = 20.0  # past this, holding to the played curve would forbid the edits that are allowed

_SALIENCE = 0.3 + np.arange(2 * BEAT_TICKS + 1) / BEAT_TICKS  # by the ticks to the next note
_GUMBEL = -np.log(-np.log((np.arange(256) + 0.5) / 256)) - np.euler_gamma
_RELUCTANCE_NATS = 4.0  # for any edit, with each step of reluctance past 1


@lru_cache(maxsize=16)
def language(model: StyleModel, source: Mixture) -> Language:
    return compiled(model.phrase, model.mixture, model.experts, source, BALANCE.emphasis)


@lru_cache(maxsize=16)
def tariff(model: StyleModel, licence: Licence) -> Tariff:
    """Above 1, a licence divides the prices of its edits. Below 1, it adds to them until none is made."""
    b, rates, consonance = BALANCE, model.rates, model.consonance
    overall, pitch, rhythm, density = map(reluctance, licence)
    recount = _RELUCTANCE_NATS * max(0, density - 1)
    # Where pitch is held back more than the rest, ornaments stay near the played note too.
    wander = max(0, pitch - overall) * np.arange(len(rates.away))
    X = b.x.get
    sparse, _, dense = model.manner.notes_per_beat.tolist()
    spread = abs(np.log(dense / sparse)) + 0.1
    freedom = (spread / 0.7) ** X("fp", 0)
    return Tariff(
        {
            "keep": X("keep", 1) * b.edits * np.log(rates.keep),
            "add": X("add", 1) * b.edits * min(density, 1) * np.log1p(-rates.keep) - recount,
            "merge": X("merge", 1) * b.edits * min(density, 1) * np.log(rates.merge) - recount,
            "shift": X("shift", 1)
            * b.edits
            * min(rhythm, 1)
            * np.log(rates.shift / rates.shift.max(axis=1, keepdims=True)),
            "away": X("away", 0.4) * b.edits * min(pitch, 1) * np.log(rates.away / rates.away.max()) - wander,
            "function": b.functions,
            "salience": _SALIENCE,
            "lose": b.lose * min(overall, FIRMEST),
            "alter": b.alter * pitch + _RELUCTANCE_NATS * max(0, pitch - 1),
            "move": b.move * rhythm**2,
            "cadence": b.cadence,
            "strike": b.harmony * consonance.strike,
            "hold": b.harmony * consonance.hold,
            "leap": b.harmony * consonance.leap,
            "implied": b.implied_harmony,
            "note": b.note * float(model.experts.note_nats) + X("note0", 0),
            "crowding": b.crowding / spread ** X("sp", 0.5) * min(licence.density, 1),
            "noises": _GUMBEL,
            "pitch_noise": b.pitch_noise * freedom,
            "rhythm_noise": b.rhythm_noise,
            "restrike": b.restrike,
            "see_saw": b.see_saw,
            "rub": b.rub,
            "smear": b.smear,
        }
    )
