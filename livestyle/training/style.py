"""Melodies in, a whole style out. Nothing here prints or touches a file."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from threading import Thread
from typing import NamedTuple, TypeVar

from livestyle.errors import LivestyleError
from livestyle.models.automata import StyleAutomata
from livestyle.models.blend import blend_tables
from livestyle.models.consonance import Consonance
from livestyle.models.edit import Edits, fit_edits
from livestyle.models.language import Experts
from livestyle.models.manner import Manner
from livestyle.models.phrase import Network, symbols
from livestyle.models.rates import Rates
from livestyle.models.style import General, StyleModel
from livestyle.models.torus import Mixture, Torus
from livestyle.music.notes import Melody
from livestyle.training.automata import learn_automata
from livestyle.training.corpus import Corpus
from livestyle.training.duplicates import find_duplicates
from livestyle.training.experts import learn_experts
from livestyle.training.manner import as_played, learn_manner
from livestyle.training.mixture import BASE_NOTES, LearnedMixture, lean_on, learn_mixture, shuffled
from livestyle.training.network import Symbols
from livestyle.training.phrase import finished_network, learn_network, nearest_network
from livestyle.training.pulse import has_pulse
from livestyle.training.rates import learn_rates

MIN_NOTES = 2  # in a melody, for there to be a step to learn from

Progress = Callable[[str, float], object]  # what is being learned, and the share of the work that is done
_Result = TypeVar("_Result")


class Training(NamedTuple):
    model: StyleModel
    melodies: Sequence[Melody]  # those that it learned from
    duplicates: dict[int, int]  # index of a melody that was dropped: index of the one that it repeats
    held_out_melodies: int
    held_out_bits: float  # a note, of pitch class and onset; NaN if there were too few melodies


def train_style(
    melodies: Iterable[Melody],
    general: General,
    *,
    base: StyleModel | None = None,
    components: int | tuple[int, int] | None = None,
    seed: int = 0,
    progress: Progress = lambda doing, share: None,
) -> Training:
    """Learn a style. The same melodies and seed give the same arrays.

    `base` fills in what few tunes leave open. `components` is the number of sub-styles, or the numbers
    of scales and of rhythms; by default held-out melodies decide.
    """
    kept, duplicates = usable(list(melodies))
    lessons = Lessons(kept, general.prepare(), base and base.prepare(), components, seed, progress)
    automata = _in_background(lambda: lessons.automata)
    learned = lessons.learned
    progress("Learning phrases", 0.2)
    parts = {name: getattr(lessons, name) for name in StyleModel.PARTS if name != "automata"}
    progress("Learning figures", 0.9)
    model = StyleModel.from_parts(**parts, automata=automata.result())
    return Training(model.prepare(), kept, duplicates, learned.held_out_tunes, learned.held_out_bits)


def usable(melodies: Sequence[Melody]) -> tuple[list[Melody], dict[int, int]]:
    """Return the melodies worth learning from, and a map from each duplicate's index to its original's."""
    duplicates = find_duplicates(melodies)
    kept = [melody for i, melody in enumerate(melodies) if i not in duplicates and len(melody) >= MIN_NOTES]
    if not kept:
        raise LivestyleError(f"there is nothing to learn from: no melody has {MIN_NOTES} notes or more")
    return kept, duplicates


@dataclass
class Lessons:
    """Each part of a `StyleModel`, learned when first asked for. Assign one to reuse it instead."""

    melodies: Sequence[Melody]
    general: General
    base: StyleModel | None = None
    components: int | tuple[int, int] | None = None
    seed: int = 0
    progress: Progress = lambda doing, share: None

    @cached_property
    def pulse(self) -> bool:
        return has_pulse(self.melodies)

    @cached_property
    def learned(self) -> LearnedMixture:
        return learn_mixture(
            self.melodies,
            self.pulse,
            components=self.components,
            base=self.base.mixture if self.base else None,
            seed=self.seed,
            progress=lambda share: self.progress("Finding sub-styles", 0.2 * share),
        )

    @cached_property
    def mixture(self) -> Mixture:
        return self.learned.mixture

    @cached_property
    def plain(self) -> Torus:
        own = Torus(Corpus.of(self.melodies, self.pulse).written_counts(), self.pulse)
        return lean_on(self.base.plain, own) if self.base else own

    @cached_property
    def edits(self) -> Edits:
        return fit_edits(self.general.mixture, self.mixture)

    @cached_property
    def automata(self) -> StyleAutomata:
        base = self.base.automata if self.base else None
        return learn_automata(self.melodies, self.general.background, base=base, seed=self.seed)

    @cached_property
    def manner(self) -> Manner:
        own = learn_manner(self.melodies, self.pulse)
        return self._with_base(own, self.base.manner) if self.base else own

    @cached_property
    def split(self) -> tuple[list[Melody], list[Melody]]:
        """The melodies with their swing written out: those that the mixture held out, and the rest."""
        order, held = shuffled(len(self.melodies), self.seed)
        played = [as_played(self.melodies[index], self.manner.kind) for index in order]
        return played[:held], played[held:]

    @cached_property
    def heard(self) -> tuple[list[Symbols], list[Symbols]]:
        """The two halves of `split`, as the symbols that the phrase model reads."""
        held_out, rest = ([symbols(melody, self.pulse) for melody in part] for part in self.split)
        return held_out, rest

    @cached_property
    def partial_phrase(self) -> Network:
        """The phrase model before it has seen the held-out melodies."""
        held_out, rest = self.heard
        general = self.general
        start = (
            self.base.phrase if self.base else nearest_network(rest, general.phrase, general.leanings.biases)
        )
        return learn_network(rest, held_out, start, self.seed)

    @cached_property
    def phrase(self) -> Network:
        held_out, rest = self.heard
        return finished_network(rest, held_out, self.partial_phrase, self.seed)

    @cached_property
    def experts(self) -> Experts:
        return learn_experts(self.split[0], self.partial_phrase, self.learned.partial)

    @cached_property
    def rates(self) -> Rates:
        own = learn_rates([*self.split[0], *self.split[1]], self.general.mixture, self.pulse, self.seed)
        return self._with_base(own, self.base.rates) if self.base else own

    @cached_property
    def consonance(self) -> Consonance:
        """The base style's or the general model's, since it cannot be learned without accompaniments."""
        return (self.base or self.general).consonance

    def _with_base(self, own: _Result, base: _Result) -> _Result:
        share = BASE_NOTES / (BASE_NOTES + sum(map(len, self.melodies)))
        return blend_tables([(own, 1 - share), (base, share)])


def _in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """Start the work on a daemon thread. An executor's thread would make Ctrl-C wait for it to end."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
