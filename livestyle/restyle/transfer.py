"""Key transfer: which of the target's sub-styles plays, on which tonic, and with which pitches."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from livestyle.errors import LivestyleError
from livestyle.harmony.tracker import Tonality
from livestyle.kernels.search import Language
from livestyle.models.choices import Choices, Method
from livestyle.models.edit import Edits, FunctionModel, fit_edits
from livestyle.models.language import Knowledge, rivals
from livestyle.models.phrase import Network
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.models.torus import MAX_COMPONENTS, Mixture, Torus
from livestyle.music.key import SCALES
from livestyle.restyle.hearing import Hearing
from livestyle.restyle.target import Target
from livestyle.restyle.tariff import language

_DIVERGENCE_POWER = 3
_SCALE_POWER = 16
SEMITONES_APART = (np.arange(12) - np.arange(12)[:, None] + 6) % 12 - 6  # [from, to], from -6 to 5


class Transfer(NamedTuple):
    torus: Torus
    rise: int  # semitones from the player's tonic to the torus's
    rivals: int  # a bit for each sub-style that competes in the elastic search; M2 and M3 use `torus` alone
    functions: FunctionModel | None  # None where the two tonics are not the same note
    scale: tuple[int, ...] | None  # degrees above the player's tonic, if the preset asks for its own


class Source(NamedTuple):
    """The style that the melody is taken to be in."""

    phrase: Network
    mixture: Mixture
    paired: bool  # it is a style that the user named, and not the general model

    @classmethod
    def of(cls, general: General, style: Preset | None) -> "Source":
        model = style.model if style else general
        return cls(model.phrase, model.mixture, style is not None)

    def language(self, target: Target) -> Language:
        return language(target.preset.model, Knowledge(self.phrase, self.mixture))

    def hearing(self, tonality: Tonality) -> Hearing:
        """Return a key that has been heard, with the commonest of this style's sub-styles in its mode."""
        key, components = tonality.key, self.mixture.components
        merits = [(torus.minor == key.minor, torus.weight) for torus in components]
        return Hearing(key, merits.index(max(merits)), tonality.certainty, tonality.home)

    def transfer(self, component: int, target: Target) -> Transfer:
        return transfer_for(self.mixture, self.paired, component, target.preset, target.chosen_method)

    def prepare(self, target: Target) -> None:
        for component in range(len(self.mixture.components)):
            self.transfer(component, target)
        if target.chosen_method == "elastic":
            self.language(target)


_paired_edits = lru_cache(maxsize=4)(fit_edits)


@lru_cache(maxsize=MAX_COMPONENTS)  # small, since it keeps presets alive that have been reloaded
def transfer_for(source: Mixture, paired: bool, component: int, preset: Preset, method: Method) -> Transfer:
    """Return the sub-style, key and scale with which `preset` answers one component of the source.

    `paired` is true if the source is a style that the user named. The preset stores edit models only
    against the general model, so they are then fitted here.
    """
    model = preset.model
    if method == "m1":
        return Transfer(model.plain, 0, 1, None, preset.choices.scale)
    edits = _paired_edits(source, model.mixture) if paired else model.edits
    found = transfer(source, component, model.mixture, edits, preset.choices)
    if method == "m2":
        rise = _nearest_rise(
            source.components[component], found.torus, preset.choices.weights.sigma_semitones
        )
        return found._replace(rise=rise, functions=None)
    return found


def transfer(source: Mixture, component: int, target: Mixture, edits: Edits, choices: Choices) -> Transfer:
    """Return the transfer that maps tonic to tonic, in the player's mode unless the preset asks otherwise."""
    played = source.components[component]
    minor = played.minor if choices.mode is None else choices.mode == "minor"
    scale = choices.scale or (None if minor == played.minor else SCALES["minor" if minor else "major"])
    if choices.substyle is None:
        chosen, rise = _most_telling(target, played, minor, choices.scale, choices.tonic_shift)
    elif choices.substyle < len(target.components):
        chosen, rise = choices.substyle, 0
        scale = (
            choices.scale
            or tuple((d - choices.tonic_shift) % 12 for d in target.components[chosen].scale)
            or None
        )
    else:
        raise LivestyleError(
            f"the preset asks for a sub-style that it lacks: it has {len(target.components)}"
        )
    rise = (rise - choices.tonic_shift) % 12
    competing = rivals(target, chosen) if choices.substyle is None else 1 << chosen
    functions = None if rise else edits.between(component, chosen)
    return Transfer(target.components[chosen], rise, competing, functions, scale)


def _most_telling(
    target: Mixture, played: Torus, minor: bool, scale: tuple[int, ...] | None, tonic_shift: int
) -> tuple[int, int]:
    """Return a sub-style of the mode that is both common and unlike the source, and its tonic's rise.

    The commonest alone is often the plainest, and would change nothing. If the style has none in that mode,
    its relative key is used, which has the right notes but rests on the wrong one.
    """

    def merit(index: int) -> float:
        torus = target.components[index]
        rhythm = torus.places @ (torus.gap_transition * np.log(torus.gap_transition / played.gap_transition))
        divergence = rhythm.sum() + torus.degrees @ np.log(torus.degrees / played.degrees)
        in_scale = np.roll(torus.degrees, -tonic_shift)[list(scale)].sum() if scale else 1.0
        return torus.weight * divergence**_DIVERGENCE_POWER * in_scale**_SCALE_POWER

    weights = {index: torus.weight for index, torus in enumerate(target.components)}
    weights = {i: weight for i, weight in weights.items() if target.components[i].minor == minor} or weights
    # A light one differs mostly for want of notes.
    chosen = max((i for i, weight in weights.items() if 3 * weight >= max(weights.values())), key=merit)
    return chosen, 0 if tonic_shift or target.components[chosen].minor == minor else 3 if minor else 9


def _nearest_rise(played: Torus, target: Torus, sigma_semitones: float) -> int:
    """Return M2's transposition: the one that puts the target's notes nearest to the source's."""
    closeness = np.exp(-0.5 * (SEMITONES_APART / sigma_semitones) ** 2)
    return max(
        range(12), key=lambda r: played.degrees @ np.log(closeness @ np.roll(target.degrees, r) + 1e-30)
    )
