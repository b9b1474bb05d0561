"""Turns what a style has learned, and how far the player lets it go, into what the search reads."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from livestyle.kernels.search import Language, Tariff
from livestyle.models.backoff import Floats
from livestyle.models.language import Emphasis, Knowledge, compiled, onset_shares, surprise_nats
from livestyle.models.manner import DOTTED_TICK, EVEN_TICK, TRIPLET_TICK
from livestyle.models.rates import REACH_TICKS
from livestyle.models.style import StyleModel
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.restyle.target import Licence, reluctance


class Balance(NamedTuple):
    """The numbers that are set by hand. They are the same for every style, and prices are in nats."""

    # How much each learned model counts, where 1 is as it was fitted.
    emphasis: Emphasis = Emphasis(recalled_gap=0, recalled_interval=0.7, contrast=3, avoidance=2)
    edits: float = 0.3
    rare_places: float = 2.0  # keeping or adding a note where the style seldom has one
    functions: float = 0.2  # the paper's α1
    harmony: float = 1.3
    implied_harmony: float = 0.035  # a factor on the harmony's prices where no accompaniment sounds the chord
    recoloured_harmony: float = 0.6  # likewise, for a played note after a change of mode

    # Staying with the player. The first two grow with the played note's length.
    lose: float = 4.0  # a played note that nothing stands for
    alter: float = 0.6  # a semitone squared
    stray: float = 0.35  # a tick spent one standard deviation of the tune away from it
    silence: float = 1.2  # a tick for which the player has come in after a rest, and the line has not
    cadence: float = 1.5  # a tick for which a phrase rests on another note than its own

    # The likeliest line is barer and duller than a real one. These find a typical line instead.
    note: float = 4.5  # given back for each note. The language model is scaled to take about as much
    crowding: float = 4.0  # a note, where the line is e times as busy as the style's usual passage
    unsteady: float = 30.0  # a beat for which it is e times as busy, or as bare
    fatigue: float = 2.5  # one more equal note, for each bar by which the run has grown long
    restrike: float = 1.5  # a repeated note that was not played so, and as much again for each before it
    see_saw: float = 2.2  # going straight back to the note before
    pitch_noise: float = 0.5
    rhythm_noise: float = 0.8

    # The accompaniment.
    clash: float = 5.0  # a new note on the beat, or held into one, a semitone from what sounds
    accompanied: float = 1.2  # given back for each note, or the harmony's prices would thin the line
    rub: float = 6.5  # a note just beside one of the accompaniment's
    smear: float = 6.0  # an added note outside the chord, under the sustain pedal


BALANCE = Balance()
FIRMEST = 20.0  # past this, holding to the played curve would forbid the edits that are allowed

_SALIENCE = 0.3 + np.arange(2 * BEAT_TICKS + 1) / BEAT_TICKS  # by the ticks to the next note
_SHIFT_TICKS = np.arange(-REACH_TICKS, REACH_TICKS + 1)
_GUMBEL = -np.log(-np.log((np.arange(256) + 0.5) / 256)) - np.euler_gamma
_CLASHES = np.array([0, 0, 0, 1, 1])  # which of the relations to the harmony are a semitone
_CLASH_BY_STRENGTH = 0.2, 1, 1  # off the beat it is mostly a passing note
_USUAL_NOTE_NATS = 4.5
_COMMON_SHARE = 1 / 6  # of the notes at the style's commonest place
_SWUNG_SHARE = 0.8  # of a swung style's off-beats. The rest are in runs, which stay even
_RELUCTANCE_NATS = 4.0  # for any edit, with each step of reluctance past 1


@lru_cache(maxsize=16)
def language(model: StyleModel, source: Knowledge) -> Language:
    """Return the style's experts, scaled so that a usual note costs the same in every style."""
    emphasis = BALANCE.emphasis._replace(sharpness=_USUAL_NOTE_NATS / surprise_nats(model.mixture))
    return compiled(Knowledge(model.phrase, model.mixture), model.experts, source, emphasis)


def _rarity_nats(model: StyleModel) -> Floats:
    """Return, for each place, how much rarer a note is there than at the style's common places.

    Only the place in the beat counts, so that a style learned from waltzes can play all four beats.
    """
    shares = onset_shares(model.mixture).reshape(-1, BEAT_TICKS).sum(axis=0)
    if model.manner.kind == "swung":  # the mixture has the off-beats as they were written
        swung = _SWUNG_SHARE * shares[EVEN_TICK : DOTTED_TICK + 1]
        shares[EVEN_TICK : DOTTED_TICK + 1] -= swung
        shares[TRIPLET_TICK] += swung.sum()
    return np.resize(np.maximum(0, np.log(_COMMON_SHARE * shares.max() / shares)), CYCLE_TICKS)


@lru_cache(maxsize=16)
def tariff(model: StyleModel, licence: Licence) -> Tariff:
    """Above 1, a licence divides the prices of its edits. Below 1, it adds to them until none is made."""
    b, rates, consonance = BALANCE, model.rates, model.consonance
    overall, pitch, rhythm, density = map(reluctance, licence)
    recount = _RELUCTANCE_NATS * max(0, density - 1)
    # Where pitch is held back more than the rest, ornaments stay near the played note too.
    wander = max(0, pitch - overall) * np.arange(len(rates.away))
    rare = b.rare_places * _rarity_nats(model)[:, None]
    moved = _RELUCTANCE_NATS / 25 * max(0, rhythm**2 - 1) * _SHIFT_TICKS**2
    return Tariff(
        {
            "keep": b.edits * np.log(rates.keep) - rare,
            "add": b.edits * min(density, 1) * np.log1p(-rates.keep) - rare - recount,
            "merge": b.edits * min(density, 1) * np.log(rates.merge) - recount,
            "shift": b.edits * min(rhythm, 1) * np.log(rates.shift / rates.shift.max(axis=1, keepdims=True))
            - moved,
            "away": b.edits * min(pitch, 1) * np.log(rates.away / rates.away.max()) / 2 - wander,
            "function": b.functions,
            "salience": _SALIENCE,
            "lose": b.lose * min(overall, FIRMEST),
            "alter": b.alter * pitch + _RELUCTANCE_NATS * max(0, pitch - 1),
            "cadence": b.cadence,
            "strike": b.harmony * consonance.strike - b.clash * np.outer(_CLASH_BY_STRENGTH, _CLASHES),
            "hold": b.harmony * consonance.hold - b.clash * _CLASHES,
            "leap": b.harmony * consonance.leap,
            "implied": b.implied_harmony,
            "note": b.note,
            "pace": model.manner.notes_per_beat[1],
            "crowding": b.crowding * min(licence.density, 1),
            "unsteady": b.unsteady * min(licence.density, 1),
            "noises": _GUMBEL,
            "pitch_noise": b.pitch_noise,
            "rhythm_noise": b.rhythm_noise,
            "restrike": b.restrike,
            "see_saw": b.see_saw,
            "fatigue": b.fatigue,
            "silence": b.silence,
            "accompanied": b.accompanied,
            "rub": b.rub,
            "smear": b.smear,
        }
    )
