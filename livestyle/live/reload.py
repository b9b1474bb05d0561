"""Makes a `Plan` from the options, the rig and the presets, at the start and when a file changes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livestyle.engine.events import Notice
from livestyle.engine.setup import Binding, Setup
from livestyle.errors import LivestyleError
from livestyle.files.config.bindings import binding_line
from livestyle.files.config.library import Library, bundled_folder, name_key, style_name, user_folder
from livestyle.files.config.presets import list_presets, load_preset, preset_files
from livestyle.files.config.rig import Rig, keep_binding, load_rig, rig_files
from livestyle.live.ipc import Plan, Replan, Stock
from livestyle.live.link import import_link

if TYPE_CHECKING:
    from livestyle.models.preset import Preset

Stamps = dict[Path, tuple[int, int, int] | None]
Makeup = tuple[dict[Path, float], Stamps] | None
Tell = Callable[[Notice], None]


def ready_preset(path: Path) -> "Preset":
    try:
        preset = load_preset(path)
    except OSError as error:
        raise LivestyleError(f"{error.filename or path}: {error.strerror}") from None
    preset.model.prepare()
    return preset


def _stamps(files: Iterable[Path]) -> Stamps:
    """For each file, values that change whenever it is saved. None if it is missing."""
    stamps: Stamps = {}
    for file in files:
        try:
            status = file.stat()
            stamps[file] = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            stamps[file] = None
    return stamps


def _makeup(library: Library, path: Path) -> Makeup:
    """The model files that a preset blends, with their weights and stamps. None if it is broken."""
    try:
        models = library.resolve(path).models
    except (LivestyleError, OSError):
        return None
    return dict(models), _stamps(models)


def _with_options(setup: Setup, options: dict[str, Any]) -> Setup:
    """The rig's setup, overridden by the command's options. They win over each part's settings too."""
    if setup.parts and "split" in options:
        raise LivestyleError("--split cannot tell which part it is for; give that part a `split` in the rig")
    if "delay" in options:
        if options.get("mode", "bar") != "bar":
            raise LivestyleError(f"--mode {options['mode']} has a delay of its own; leave out --delay")
        options = options | {"mode": "bar"}
    shared: dict[str, Any] = dict.fromkeys(options.keys() & {"style", "amount", "method", "seed"})
    return replace(setup, **options, parts=tuple(replace(part, **shared) for part in setup.parts))


class Planner:
    def __init__(self, rig_path: Path | None, options: dict[str, Any]) -> None:
        """`options` are fields of `Setup`, and win over the rig file."""
        self._rig_path, self._options = rig_path, options
        self._rig_files = rig_files(rig_path) if rig_path else set()
        self._loaded = self._seen = _stamps([*self._rig_files, user_folder(), bundled_folder()])
        self._rig = load_rig(rig_path) if rig_path else Rig(Setup(), [])
        self.plan = self._plan(self._rig, ())
        self._files: dict[Path, set[Path]] = {}  # the files that each preset is made from
        self._makeups: dict[Path, Makeup] = {}  # of the presets that the timing process holds

    def watch(self) -> list[Notice]:
        """Start watching, while the timing process loads the first plan. Returns the rig's notices."""
        self._note_files()
        library = Library()
        self._makeups = {path: _makeup(library, path) for path in self.plan.paths}
        return [Notice(text) for text in self._rig.notices]

    def _note_files(self) -> None:
        self._files = {path: preset_files(path) for path in self.plan.paths}
        self._loaded = self._seen = _stamps(set().union(*self._files.values())) | self._loaded

    def _plan(self, rig: Rig, candidates: tuple[Path, ...]) -> Plan:
        setup = _with_options(rig.setup, self._options)
        if setup.clock == "link":
            import_link()  # so that a missing library is reported like any other mistake in the rig
        library, installed = Library(), list_presets()
        named = [library.find(style) for style in setup.bank]
        bank = {name_key(path.stem): path for path in named or (info.path for info in installed)}

        def join_bank(style: str | None) -> str | None:
            """A name is looked for in the bank first. A file takes the place of its namesake there."""
            if not style:
                return None
            named.append(path := bank.get(name_key(style)) or library.find(style))
            bank[name_key(path.stem)] = path
            return style_name(path)

        first = join_bank(setup.style)
        parts = tuple(replace(part, style=join_bank(part.style)) for part in setup.parts)
        if not bank:
            raise LivestyleError("no style is installed; install livestyle again, or give --style FILE")
        if not first:
            named.append(next(iter(bank.values())))
        source = (bank.get(name_key(setup.source)) or library.find(setup.source)) if setup.source else None
        return Plan(
            replace(setup, style=first, parts=parts),
            tuple(bank.values()),
            tuple(
                info.path for info in installed if info.detect or (info.problem and info.path in candidates)
            ),
            source,
            frozenset([*named, *([source] if source else [])]),
        )

    def reload(self, send: Callable[[Stock | Replan], None], tell: Tell) -> None:
        """Call this a few times a second. Whatever cannot be read keeps its last good settings."""
        before, self._seen = self._seen, _stamps(self._seen)
        # A half-written file may be valid YAML, so wait until it has stopped changing.
        if self._seen == self._loaded or self._seen != before:
            return
        changed = {file for file, stamp in self._seen.items() if stamp != self._loaded[file]}
        self._loaded, old = self._seen, self.plan
        names = self._replan(changed, tell)
        stale = [path for path in self.plan.paths if path not in self._files or self._files[path] & changed]
        stocked = []
        for path in stale:
            try:
                makeup = _makeup(Library(), path)
                send(Stock(path, ready_preset(path), same_model=makeup == self._makeups.get(path)))
                self._makeups[path] = makeup
                stocked.append(path)
            except LivestyleError as error:
                tell(Notice(f"{error}; the last good settings stay", "error"))
        old_files = self._files
        self._note_files()
        if stocked or self.plan != old:
            touched = changed | (set().union(*self._files.values()) - set().union(*old_files.values()))
            send(Replan(self.plan, new_models=any(file.suffix == ".npz" for file in touched)))
        if names := [*names, *map(style_name, stocked)]:
            tell(Notice(f"reloaded {', '.join(names)}", "info"))

    def _replan(self, changed: set[Path], tell: Tell) -> list[str]:
        """Make a new plan. Returns a list with the rig file's name in it if that was read again."""
        names, old = [], self.plan
        if self._rig_path and changed & self._rig_files:
            try:
                self._rig, names = load_rig(self._rig_path), [self._rig_path.name]
            except (LivestyleError, OSError) as error:
                tell(Notice(f"{error}; the last good settings stay", "error"))
        try:
            self.plan = self._plan(self._rig, old.candidates)
        except (LivestyleError, OSError) as error:
            tell(Notice(f"{error}; the last good settings stay", "error"))
            return []
        for text in self._rig.notices if names else ():
            tell(Notice(text))
        for setting in ("backend", "api", "name"):
            if getattr(self.plan.setup, setting) != getattr(old.setup, setting):
                tell(Notice(f"a change of {setting} takes effect when livestyle is next started"))
        return names

    def keep(self, binding: Binding, tell: Tell) -> None:
        """Store what MIDI learn found beside the rig. With no rig, tell the user the line to write."""
        try:
            if self._rig_path:
                tell(Notice(f"kept in {keep_binding(self._rig_path, binding)}", "info"))
                return
        except (LivestyleError, OSError) as error:
            tell(Notice(f"cannot keep the binding: {error}", "error"))
        tell(Notice(f"to keep it, put `{binding_line(binding)}` under `bindings:` in a rig file", "info"))
