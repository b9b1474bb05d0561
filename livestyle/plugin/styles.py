"""The presets that the helper holds. They are reloaded when their files change, as in the daemon."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from livestyle.engine.engine import Engine
from livestyle.engine.setup import Command
from livestyle.files.config.library import bundled_folder, name_key
from livestyle.files.config.presets import load_preset
from livestyle.live.ipc import Replan, Stock
from livestyle.live.preset_store import PresetStore
from livestyle.live.reload import Planner, Tell, ready_preset
from livestyle.models.preset import Preset
from livestyle.plugin.values import Values

_WATCH_SECONDS = 0.5


def _load(path: Path) -> Preset:
    """A bundled model is built when it is first played. The user's are built now, so that damage shows."""
    return load_preset(path) if path.parent == bundled_folder() else ready_preset(path)


class Styles:
    def __init__(self, tell: Tell) -> None:
        # A DAW binds controllers to parameters itself, so here every message is music.
        self._planner = Planner(None, {"bindings": ()})
        self._tell = tell
        self.store = PresetStore(self._planner.plan, tell, _load)

    def prepare_all(self) -> None:
        """Build every model now, for live playing, where there is no time to do it at a change of style."""
        for preset in filter(None, self.store.bank()):
            preset.model.prepare()

    def watch(self, order: Callable[[Stock | Replan], None]) -> None:
        """From now on call `order`, on another thread, with whatever changes."""

        def keep_watching() -> None:
            time.sleep(_WATCH_SECONDS)
            self._planner.watch()
            while True:
                time.sleep(_WATCH_SECONDS)
                self._planner.reload(order, self._tell)

        threading.Thread(target=keep_watching, name="watch", daemon=True).start()

    def renew(self, order: Stock | Replan) -> None:
        if isinstance(order, Stock):
            self.store.stock(order)
        else:
            self.store.adopt(order.plan)

    def _find(self, style: str) -> Preset | None:
        return next((p for p in self.store.bank() if p and name_key(p.name) == name_key(style)), None)

    def commands(self, values: Values) -> list[Command]:
        """Returns the commands for these values. With a missing style, they leave the notes unchanged."""
        if preset := self._find(values.style):
            return values._replace(style=preset.name).commands(preset.choices.seed)
        return [command for command in values._replace(amount=0).commands() if command.action != "style"]

    def problem(self, style: str) -> str | None:
        """Returns what to tell the user if this style cannot be played."""
        if self._find(style):
            return None
        return (
            f"the style {style!r} is missing or broken, so notes pass unchanged; "
            "put its preset in the folder that `livestyle styles` names, or choose another"
        )

    def in_place_engine(self, start_ns: int, *, report: bool) -> Engine:
        return self.store.engine(start_ns=start_ns, lead_ns=0, record=False, in_place=True, report=report)
