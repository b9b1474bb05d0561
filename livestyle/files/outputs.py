"""Where `convert` writes: never over an input or twice to one place, and over other files only if asked."""

import itertools
import re
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePath

from livestyle.errors import LivestyleError
from livestyle.files.song.reading import BOOK_SUFFIXES, find_scores

MIDI_OUTPUTS = (".mid", ".midi", ".kar")
OUTPUT_SUFFIXES = (*MIDI_OUTPUTS, ".wav", ".svg", ".png")


class Destination:
    """The output paths for each input file and style. A bad `-o` is refused before any work is done."""

    def __init__(
        self,
        inputs: Sequence[Path],
        output: Path,
        styles: Sequence[str],
        extras: Sequence[str] = (),
        *,
        force: bool = False,
        takes: Sequence[str] = ("",),
        suffixes: Sequence[str] = OUTPUT_SUFFIXES,
        suffix: str | None = None,
    ) -> None:
        """`extras` are the suffixes of files to write beside each output. Each of `takes` ends a name.

        An output with one of `suffixes` is a file. Those in a folder get `suffix`, or else a MIDI file's.
        """
        self._suffix = suffix
        self._output, self._extras, self._force = output, extras, force
        self.unfound: list[Exception] = []  # for each folder that gave no files
        found = {given: find_scores([given], self.unfound.append) for given in inputs}
        self._names = _output_names(found, distinct_stems=bool(extras or suffix))
        self.sources = list(self._names)
        self._identities = {_identity(path) for path in self.sources} - {None}
        folded = [_folded(PurePath(style)) for style in styles]
        self._styles = [
            f"{n}-{style}" if len(set(folded)) < len(styles) else style for n, style in enumerate(styles, 1)
        ]

        self._is_alone = len(self.sources) == 1 and not any(path.is_dir() for path in inputs)
        self._is_file = output.suffix.lower() in suffixes and not output.is_dir()
        if self._is_file and not self._is_alone:
            raise LivestyleError(f"-o {output}: several inputs need a folder; give a name with no suffix")
        if not self._is_file and output.suffix and self._is_alone and not output.is_dir():
            raise LivestyleError(f"-o {output}: give no suffix for a folder, or one of {', '.join(suffixes)}")
        for folder in output.parents if self._is_file else [output, *output.parents]:
            if folder.is_file():
                raise LivestyleError(f"-o {output}: a folder is needed, and {folder} is a file")
        for source in self.sources:
            for style, take in itertools.product(range(len(styles)), takes):
                self.targets(source, style, take=take)

    def may_replace(self, target: Path) -> bool:
        """Return whether the user asked for this file to be replaced: by its very name, or with --force."""
        return self._force or target == self._output

    def targets(self, source: Path, style: int, tune: str | None = None, take: str = "") -> list[Path]:
        """Return the files to write for one source in one style.

        `tune` is a `tune_name`, if it has many tunes.
        """
        many_styles = len(self._styles) > 1
        if self._is_file:
            if tune:
                raise LivestyleError(f"{source}: its many tunes need a folder; give -o a name with no suffix")
            main = self._output.with_stem(self._output.stem + f"-{self._styles[style]}" * many_styles)
        else:
            folder, name = self._output / (self._styles[style] * many_styles), self._names[source]
            main = folder / (name if not tune else tune if self._is_alone else name.with_suffix("") / tune)
        main = main.with_stem(main.stem + take)
        if self._suffix and not self._is_file:
            main = main.with_suffix(self._suffix)
        targets = list(dict.fromkeys([main, *map(main.with_suffix, self._extras)]))
        for target in targets:
            if _identity(target) in self._identities:
                raise LivestyleError(f"{target} is an input and would be overwritten; give another -o")
        return targets


def _output_names(found: dict[Path, list[Path]], *, distinct_stems: bool) -> dict[Path, PurePath]:
    """Return each input file's name in an output folder.

    It keeps its own unless another file has taken it.
    """
    wanted: dict[Path, PurePath] = {}
    for given, paths in found.items():
        for path in paths:
            wanted.setdefault(path, PurePath(path.name) if path == given else path.relative_to(given))
    folders = {_folded(parent) for name in wanted.values() for parent in name.parents}
    taken: set[str] = set()
    names = {}
    # MIDI files choose first, since they can keep their names whole.
    for path in sorted(wanted, key=lambda path: path.suffix.lower() not in MIDI_OUTPUTS):
        first = wanted[path] if path.suffix.lower() in MIDI_OUTPUTS else wanted[path].with_suffix(".mid")
        is_book = path.suffix.lower() in BOOK_SUFFIXES  # whose tunes may need a folder of that name
        for count in itertools.count(1):
            name = first.with_stem(f"{first.stem}-{count}") if count > 1 else first
            whole, stem = _folded(name), _folded(name.with_suffix(""))
            key = stem if distinct_stems else whole
            if key not in taken and whole not in folders and not (is_book and stem in folders):
                break
        taken.add(key)
        names[path] = name
    return {path: names[path] for path in wanted}


def _folded(name: PurePath) -> str:
    """Return a name as macOS and Windows compare it, ignoring letter case and how accents are coded."""
    return unicodedata.normalize("NFC", name.as_posix()).casefold()


def tune_name(number: int, count: int, title: str) -> str:
    """Return a file name for one of a book's tunes. It sorts in order, and is safe for any title."""
    encoding = sys.getfilesystemencoding()  # which in some locales cannot spell every title
    title = title.lower().encode(encoding, "ignore").decode(encoding)
    words = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", title)))[:50]
    return f"{number:0{max(len(str(count)), 2)}}-{words}".rstrip("-") + ".mid"


def _identity(path: Path) -> object:
    """Return a value that all names of one file and all links to it share. None means no file."""
    try:
        status = path.resolve().stat()
    except (OSError, RuntimeError):  # missing, or a loop of links
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
