"""The YAML reader behind presets and rig files.

YAML's own guesses at types are wrong for musicians: it takes `6:8` for 368, a style called `no`
for false and `1e-3` for text. So every value stays text, with its line, until the setting that it
belongs to asks for a number, a flag or a word.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml

from livestyle.errors import LivestyleError

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # with aliases written out
MAX_DEPTH = 16

_T = TypeVar("_T")
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
_FLAGS = {"yes": True, "no": False, "on": True, "off": False, "true": True, "false": False}


@lru_cache(maxsize=512)
def fold(word: str) -> str:
    """Return a keyword without its letter case, spaces, hyphens and underscores, for comparing."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", word).casefold())


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """Return advice for an unknown word: a near spelling, or else `otherwise`, or else the known words."""
    from difflib import get_close_matches

    names = {fold(name): name for name in known}
    near = get_close_matches(fold(word)[:60], names, n=1, cutoff=0.7)
    return f"did you mean {names[near[0]]}?" if near else otherwise or f"use {', '.join(names.values())}"


@dataclass(frozen=True, slots=True)
class Node:
    """One value in a file. Each reader raises an error that names the file, the line and the setting."""

    path: Path
    line: int
    name: str  # the key that it stands under
    value: "str | list[Node] | dict[str, Node]"
    rest_of_line: str = ""  # the first few characters after it

    def error(self, message: object) -> LivestyleError:
        setting = f"{self.name[:60]}: " if self.name else ""
        return LivestyleError(f"{self.path}, line {self.line}: {setting}{message}")

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error("expected one value here; put it in quotes if it holds a colon or brackets")
        if not self.value.strip():
            raise self.error("the value is missing")
        return self.value.strip()

    def says(self, *words: str) -> bool:
        return isinstance(self.value, str) and fold(self.value) in map(fold, words)

    def number(self, low: float, high: float) -> float:
        text = self.text()
        try:
            number = float(text.removesuffix("%").replace("−", "-")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise self.error(f"{quoted(text)} is not a number; write one like 2 or 0.5") from None
        if not low <= number <= high:  # NaN fails too
            raise self.error(f"{quoted(text)} is not between {low:.10g} and {high:.10g}")
        return number

    def integer(self, low: int, high: int) -> int:
        number = self.number(low, high)
        if not number.is_integer():
            raise self.error(f"{quoted(self.text())} is not a whole number")
        return int(number)

    def flag(self) -> bool:
        return self.choice(_FLAGS)

    def choice(self, options: Mapping[str, _T]) -> _T:
        text = self.text()
        for word, value in options.items():
            if fold(word) == fold(text):
                return value
        raise self.error(f"{quoted(text)} is not known; {suggestion(text, options)}")

    def word(self, literal: object) -> Any:
        """Return the value, which must be one of the words of a `Literal` type."""
        return self.choice({word.replace("_", "-"): word for word in get_args(literal)})

    def parsed(self, parse: Callable[[str], _T]) -> _T:
        text = self.text()
        try:
            return parse(text)
        except LivestyleError as error:
            raise self.error(error) from None

    def items(self) -> "list[Node]":
        """Return a list's items. One value on its own is a list of one."""
        return [replace(n, name=self.name) for n in self.value] if isinstance(self.value, list) else [self]

    def entries(self) -> "list[Node]":
        """Return a mapping's values, whatever their keys are. Each node's name is its key."""
        if not isinstance(self.value, dict):
            raise self.error("expected `name: value` lines here, with a space after each colon")
        return list(self.value.values())

    def fields(self, known: Iterable[str], **synonyms: str) -> "dict[str, Node]":
        """Return the settings that are given, keyed by their spelling in `known`. Any other is an error."""
        names = {fold(name): name for name in known}
        found: dict[str, Node] = {}
        for entry in self.entries():
            name = names.get(fold(entry.name)) or synonyms.get(fold(entry.name))
            if name is None:
                raise entry.error(f"there is no such setting; {suggestion(entry.name, names.values())}")
            if name in found:
                raise entry.error(f"already set on line {found[name].line}; keep one of the two")
            found[name] = entry
        return found

    def file(self) -> Path:
        return self.parsed(lambda text: beside(self.path, text))


def beside(path: Path, written: str) -> Path:
    """Return the file that the text `written` means inside the file `path`.

    That file may have been written on another system, with other slashes or another encoding of accents.
    """
    if "\0" in written:
        raise LivestyleError(f"{quoted(written)} is not a file's name")
    relative = Path(written.replace("\\", "/"))
    if relative.parts[:1] == ("~",):
        return relative.expanduser()
    folder = (real(path) if path.is_symlink() else path).parent
    # An accent is one character as it is typed, and two in names that came from a Mac.
    forms = (folder / unicodedata.normalize(form, str(relative)) for form in ("NFC", "NFD"))
    return next((form for form in (folder / relative, *forms) if is_file(form)), folder / relative)


def real(path: Path) -> Path:
    """Return the path with its links followed. `Path.resolve` would raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """Return whether this is a file. `Path.is_file` would raise on a name that is too long."""
    try:
        return path.is_file()
    except OSError:
        return False


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device could block for ever
            raise LivestyleError(f"{path} is not a file")
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, max_bytes) + 1)
    except OSError as error:
        raise LivestyleError(f"{path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise LivestyleError(f"{path} is larger than the limit of {max_bytes // 1024:,} KiB")
    return content


def read_settings(path: Path, newest_format: int) -> Node:
    """Return the file's top level without its `format`, which must not be newer than `newest_format`."""
    return read_with_format(path, newest_format)[0]


def read_with_format(path: Path, newest_format: int) -> tuple[Node, int | None]:
    """Return what `read_settings` does, and also the file's `format` if it gives one."""
    content = read_limited(path, MAX_BYTES)
    try:
        text = yaml.reader.Reader(content).prefix(len(content)).strip("\ufeff\0")
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise LivestyleError(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8") from None
    text = re.sub("[\xa0\u202f\u3000]", " ", text)  # spaces pasted from a web page, or typed in Japanese
    try:
        root = _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    rest, found = {}, None
    for entry in root.entries():
        if fold(entry.name) != "format":
            rest[entry.name] = entry
        elif (found := entry.integer(1, 10**6)) > newest_format:
            raise entry.error(f"{found} is newer than this livestyle can read; upgrade livestyle")
    return replace(root, value=rest), found


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> LivestyleError:
    # An open quote or bracket, or a key with no colon, is noticed only on some later line.
    opened_earlier = re.search("quoted|flow|simple key", error.context or "")
    mark = error.context_mark if opened_earlier else error.problem_mark
    line = mark.line if mark else 0
    written = "".join(text.splitlines()[line : line + 1])
    if "\t" in written:
        remedy = "indent with spaces, not tabs"
    elif written.startswith("```"):
        remedy = "remove the ``` lines"
    else:
        remedy = "check the indentation, colons, quotes and brackets"
    return LivestyleError(f"{path}, line {line + 1}: not valid YAML ({error.problem}); {remedy}")


class _Builder:
    """Builds nodes from the parser's events, so as to check the limits before building anything large."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._lines = text.splitlines()
        self._events: Iterator[Any] = yaml.parse(text, _PARSER)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._count = 0

    def document(self) -> Node:
        nodes = [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        nodes = [node for node in nodes if node.value != ""]
        if not nodes:
            raise LivestyleError(f"{self._path} is empty")
        if len(nodes) > 1:
            raise nodes[1].error("a second document begins here; remove the `---` above it")
        return nodes[0]

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(self._path, event.start_mark.line + 1, "", "")
        count_before = self._count
        self._count += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise node.error(f"*{str(event.anchor)[:60]} names no anchor above it; put text in quotes")
            anchored, count = self._anchors[event.anchor]
            self._count += count
            node = replace(node, value=anchored.value)
        elif depth > MAX_DEPTH:
            raise node.error(f"nested more than {MAX_DEPTH} deep")
        elif isinstance(event, yaml.ScalarEvent):
            node = replace(node, value=event.value, rest_of_line=self._rest_of_line(event.end_mark))
        elif isinstance(event, yaml.SequenceStartEvent):
            node = replace(node, value=list(self._children(depth)))
        else:
            node = replace(node, value=self._mapping(self._children(depth)))
        if self._count > MAX_VALUES:
            raise node.error(f"more than {MAX_VALUES:,} values, counting those that aliases repeat")
        if event.anchor:
            self._anchors[event.anchor] = node, self._count - count_before
        return node

    def _rest_of_line(self, mark: Any) -> str:
        return self._lines[mark.line][mark.column : mark.column + 8] if mark.line < len(self._lines) else ""

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    @staticmethod
    def _mapping(children: Iterator[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key in children:
            entry = replace(next(children), name=key.text(), line=key.line)
            if entry.name == "<<":
                merged = {n.name: n for part in reversed(entry.items()) for n in part.entries()} | merged
            elif entry.name in own:
                raise entry.error(f"already set on line {own[entry.name].line}; keep one of the two")
            else:
                own[entry.name] = entry
        return merged | own
