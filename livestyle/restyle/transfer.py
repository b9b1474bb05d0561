"""Key transfer: which of the target's sub-styles plays, on which tonic, and with which pitches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livestyle.errors import LivestyleError
from livestyle.models.choices import Choices
from livestyle.models.edit import Edits, FunctionModel
from livestyle.models.torus import Mixture, Torus
from livestyle.music.key import SCALES, Key
from livestyle.restyle.keys import scale_of

_RELATIVE_KEY_PRICE = 1.0  # nats a note: the relative key has the right notes, but rests on the wrong one
SEMITONES_APART = (np.arange(12) - np.arange(12)[:, None] + 6) % 12 - 6  # [from, to], from -6 to 5


class Transfer(NamedTuple):
    torus: Torus
    rise: int  # semitones from the player's tonic to the torus's
    functions: FunctionModel | None  # None where the two tonics are not the same note
    scale: tuple[int, ...] | None  # degrees above the player's tonic, if the preset asks for its own


def transfer(source: Mixture, component: int, target: Mixture, edits: Edits, choices: Choices) -> Transfer:
    """Tonic to tonic, in the player's mode unless the preset asks for another."""
    played = source.components[component]
    scale = choices.scale
    rise = 0
    if choices.substyle is not None:
        if choices.substyle >= len(target.components):
            raise LivestyleError(f"the preset asks for a sub-style, and its model has {len(target.components)}")
        chosen = choices.substyle
        scale = scale or tuple(sorted((d - choices.tonic_shift) % 12 for d in target.components[chosen].scale))
    else:
        minor = played.minor if choices.mode is None else choices.mode == "minor"
        if minor != played.minor:
            scale = scale or SCALES["minor" if minor else "major"]
        wanted = played.degrees
        if scale:
            wanted = np.where(np.isin(np.arange(12), scale), 1 / len(scale), 0.01)

        def fit(option: tuple[int, int]) -> float:
            torus = target.components[option[0]]
            degrees = np.roll(torus.degrees, option[1] - choices.tonic_shift)
            in_mode = torus.minor == minor and not option[1]
            return degrees @ np.log(wanted) + np.log(torus.weight) / 8 - _RELATIVE_KEY_PRICE * (not in_mode) / 2

        rises = (0, 3 if minor else 9)
        chosen, rise = max(((c, r) for c in range(len(target.components)) for r in rises), key=fit)
    rise = (rise - choices.tonic_shift) % 12
    return Transfer(target.components[chosen], rise, None if rise else edits.between(component, chosen), scale)


def nearest_rise(played: Torus, target: Torus, sigma_semitones: float) -> int:
    """M2's transfer, blind to function: the key in which the target's notes lie nearest the source's."""
    closeness = np.exp(-0.5 * (SEMITONES_APART / sigma_semitones) ** 2)
    return max(range(12), key=lambda rise: played.degrees @ np.log(closeness @ np.roll(target.degrees, rise)))


def recolour(pitches: Sequence[int], key: Key, scale: tuple[int, ...], strict: bool) -> list[int]:
    """Move a line on to `scale`. Unless `strict`, accidentals stay, and so does a rise to the tonic."""
    wanted = {(key.tonic + degree) % 12 for degree in scale}
    own = scale_of(key)
    result: list[int] = []
    leads = False
    for index in reversed(range(len(pitches))):
        pitch = pitches[index]
        degree = (pitch - key.tonic) % 12
        rise = pitches[index + 1] - pitch if index + 1 < len(pitches) else 0
        leads = (degree, rise) == (11, 1) or (leads and (degree, rise) == (9, 2))
        if pitch % 12 not in wanted and (strict or (pitch % 12 in own and not leads)):
            # Of two equally near, the note that the player's scale lacks keeps the line's steps distinct.
            options = (p for p in range(max(0, pitch - 11), min(128, pitch + 12)) if p % 12 in wanted)
            pitch = min(options, key=lambda p, old=pitch: (abs(p - old), p % 12 in own))  # type: ignore[misc]
        result.append(pitch)
    return result[::-1]
