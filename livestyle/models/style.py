"""All that one style has learned, and the general model that every style shares.

Each wraps the arrays of one archive, and builds and checks a part when it is first used.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.models.arrays import Arrays, prefixed, section
from livestyle.models.blend import blend_edits, blend_mixtures, blend_shares, blend_tables
from livestyle.models.consonance import Consonance
from livestyle.models.edit import Edits
from livestyle.models.language import Experts
from livestyle.models.manner import Manner
from livestyle.models.phrase import Leanings, Network
from livestyle.models.rates import Rates
from livestyle.models.torus import Mixture, Torus
from livestyle.music.quantise import RhythmPrior

if TYPE_CHECKING:  # converting a file detects nothing, and should not pay to import these
    from livestyle.models.automata import Background, StyleAutomata

MAJOR, MINOR = MODES = range(2)  # the general mixture's components

_Part = TypeVar("_Part")


class Storable(Protocol):
    def to_arrays(self) -> Arrays: ...


class _Archive:
    PARTS: tuple[str, ...]

    def __init__(self, arrays: Arrays, origin: str = "") -> None:
        self.arrays = arrays
        self.origin = origin  # named in errors

    @classmethod
    def from_parts(cls, **parts: Storable) -> Self:
        arrays: dict[str, NDArray[Any]] = {}
        for name, part in parts.items():
            arrays |= prefixed(name, part.to_arrays())
        return cls(arrays)

    def prepare(self) -> Self:
        """Build every part now, so that a damaged file is found before playing and nothing is slow later."""
        for name in self.PARTS:
            getattr(self, name)
        return self

    def _build(self, name: str, from_arrays: Callable[[Arrays], _Part]) -> _Part:
        try:
            return from_arrays(section(name, self.arrays))
        except LivestyleError as error:
            if not self.origin:
                raise
            raise LivestyleError(f"{self.origin}: {error}") from error


class StyleModel(_Archive):
    PARTS = ("mixture", "plain", "edits", "automata", "phrase", "experts", "rates", "consonance", "manner")

    @cached_property
    def mixture(self) -> Mixture:
        return self._build("mixture", Mixture.from_arrays)

    @cached_property
    def plain(self) -> Torus:
        """Method M1's TMM, on the pitch classes as they were written."""
        return self._build("plain", Torus.from_arrays)

    @cached_property
    def edits(self) -> Edits:
        """From the general mixture's components to this style's."""
        targets = len(self.mixture.components)
        return self._build("edits", lambda arrays: Edits.from_arrays(arrays, len(MODES), targets))

    @cached_property
    def automata(self) -> "StyleAutomata":
        from livestyle.models.automata import StyleAutomata

        return self._build("automata", StyleAutomata.from_arrays)

    @cached_property
    def phrase(self) -> Network:
        return self._build("phrase", Network.from_arrays)

    @cached_property
    def experts(self) -> Experts:
        return self._build("experts", Experts.from_arrays)

    @cached_property
    def rates(self) -> Rates:
        return self._build("rates", Rates.from_arrays)

    @cached_property
    def consonance(self) -> Consonance:
        return self._build("consonance", Consonance.from_arrays)

    @cached_property
    def manner(self) -> Manner:
        return self._build("manner", Manner.from_arrays)

    @staticmethod
    def blend(parts: Sequence[tuple["StyleModel", float]]) -> "StyleModel":
        """A style between others. The heaviest gives its sub-styles, and its pulse or lack of one."""
        total = sum(weight for _, weight in parts)
        if total <= 0 or any(weight < 0 for _, weight in parts):
            raise LivestyleError("a blend needs a weight above 0, and none below")
        shares = [(model, weight / total) for model, weight in parts if weight]
        return _Blend(sorted(shares, key=lambda part: -part[1]))


class _Blend(StyleModel):
    """It has no archive of its own."""

    def __init__(self, shares: Sequence[tuple[StyleModel, float]]) -> None:
        super().__init__({})
        self._shares = shares

    @cached_property
    def mixture(self) -> Mixture:
        return blend_mixtures([(model.mixture, share) for model, share in self._shares])

    @cached_property
    def plain(self) -> Torus:
        return blend_shares([(model.plain, share) for model, share in self._shares])

    @cached_property
    def edits(self) -> Edits:
        return blend_edits([(model.mixture, model.edits, share) for model, share in self._shares])

    @cached_property
    def automata(self) -> "StyleAutomata":
        from livestyle.models.automata import StyleAutomata

        return StyleAutomata.blend([(model.automata, share) for model, share in self._shares])

    @cached_property
    def phrase(self) -> Network:
        return blend_tables([(model.phrase, share) for model, share in self._shares])

    @cached_property
    def experts(self) -> Experts:
        return blend_tables([(model.experts, share) for model, share in self._shares])

    @cached_property
    def rates(self) -> Rates:
        return blend_tables([(model.rates, share) for model, share in self._shares])

    @cached_property
    def consonance(self) -> Consonance:
        return blend_tables([(model.consonance, share) for model, share in self._shares])

    @cached_property
    def manner(self) -> Manner:
        return blend_tables([(model.manner, share) for model, share in self._shares])


class General(_Archive):
    PARTS = ("mixture", "rhythm_prior", "background", "phrase", "leanings", "consonance")

    @cached_property
    def mixture(self) -> Mixture:
        """Major, then minor, pooled over many styles. It stands for the played style."""
        return self._build("mixture", _two_modes)

    @cached_property
    def rhythm_prior(self) -> RhythmPrior:
        return self._build("rhythm_prior", RhythmPrior.from_arrays)

    @cached_property
    def background(self) -> "Background":
        from livestyle.models.automata import Background

        return self._build("background", Background.from_arrays)

    @cached_property
    def phrase(self) -> Network:
        return self._build("phrase", Network.from_arrays)

    @cached_property
    def leanings(self) -> Leanings:
        return self._build("leanings", Leanings.from_arrays)

    @cached_property
    def consonance(self) -> Consonance:
        return self._build("consonance", Consonance.from_arrays)


def _two_modes(arrays: Arrays) -> Mixture:
    mixture = Mixture.from_arrays(arrays)
    if len(mixture.components) != len(MODES):
        raise LivestyleError("the general model must have one major and one minor component")
    return mixture
