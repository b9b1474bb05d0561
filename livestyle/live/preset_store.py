"""The presets that the timing process holds, and the engine's bank made from them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from livestyle.engine.engine import Engine
from livestyle.engine.events import Notice
from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.files.config.library import style_name
from livestyle.files.config.presets import load_general
from livestyle.live.ipc import Plan, Stock
from livestyle.live.reload import ready_preset
from livestyle.models.preset import Preset


class PresetStore:
    """Reads files only when it is made. The main process loads later presets, so that no note is late."""

    def __init__(
        self, plan: Plan, tell: Callable[[Notice], None], load: Callable[[Path], Preset] = ready_preset
    ) -> None:
        self.plan = plan
        self._general = load_general().prepare()
        self._presets: dict[Path, Preset] = {}
        for path in plan.paths:
            try:
                self._presets[path] = load(path)
            except LivestyleError as error:
                if path in plan.named:
                    raise
                tell(Notice(f"{error}; until it is mended, {style_name(path)} is left out", "error"))

    def stock(self, stock: Stock) -> None:
        """Take a reloaded preset. An unchanged model is kept, as the restyler's caches would hold both."""
        old = self._presets.get(stock.path)
        self._presets[stock.path] = (
            replace(stock.preset, model=old.model) if old and stock.same_model else stock.preset
        )

    def bank(self) -> list[Preset | None]:
        """The presets in order, with None for a broken one so that the others keep their numbers."""
        return [self._presets.get(path) for path in self.plan.bank]

    def _setup(self) -> Setup:
        """The setup with every style of the bank named, so that the engine can name a broken one."""
        return replace(self.plan.setup, bank=tuple(map(style_name, self.plan.bank)))

    def _candidates(self) -> list[Preset]:
        return [self._presets[path] for path in self.plan.candidates if path in self._presets]

    def _source(self) -> Preset | None:
        return self._presets.get(self.plan.source) if self.plan.source else None

    def engine(
        self, *, start_ns: int, lead_ns: int, record: bool, in_place: bool = False, report: bool = True
    ) -> Engine:
        return Engine(
            self._setup(),
            self.bank(),
            self._general,
            candidates=self._candidates() if report else (),
            source=self._source(),
            start_ns=start_ns,
            lead_ns=lead_ns,
            record=record,
            report=report,
            in_place=in_place,
        )

    def replan(self, plan: Plan, engine: Engine, now_ns: int, *, new_models: bool) -> None:
        # New candidates make the detector forget what it has heard, so give them only if they changed.
        listen_anew = new_models or plan.candidates != self.plan.candidates
        self.adopt(plan)
        candidates = self._candidates() if listen_anew else None
        engine.reconfigure(now_ns, self._setup(), self.bank(), candidates, self._source())

    def adopt(self, plan: Plan) -> None:
        """Make later engines from this plan, and drop the presets that it does not need."""
        self.plan = plan
        self._presets = {path: self._presets[path] for path in plan.paths if path in self._presets}
