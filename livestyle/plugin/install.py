"""Putting the plugin in the user's plugin folders, and taking it out again."""

import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from livestyle.errors import LivestyleError
from livestyle.files.config.library import user_folder
from livestyle.files.config.presets import list_presets
from livestyle.plugin import describe
from livestyle.plugin.build import FORMATS, compile_libraries, find_compiler, find_headers
from livestyle.plugin.parameters import DEFAULT_STYLE, MAX_STYLES

_RECORD = "installed.txt"  # beside the library, which reads it


def bundle_path(plugin_format: str, folder: Path | None = None) -> Path:
    """Returns where a format's bundle goes: in `folder`, or else where hosts look for the user's plugins."""
    if folder is None:
        if sys.platform == "win32":
            vst3 = Path(os.environ["LOCALAPPDATA"], "Programs", "Common", "VST3")
            folder = vst3 if plugin_format == "vst3" else Path(os.environ["APPDATA"], "LV2")
        elif sys.platform == "darwin":
            folder = Path.home() / "Library" / "Audio" / "Plug-Ins" / plugin_format.upper()
        else:
            folder = Path.home() / f".{plugin_format}"
    return folder / f"livestyle.{plugin_format}"


def _library_place(plugin_format: str, system: str) -> Path:
    """Returns the library's path inside its bundle."""
    if plugin_format == "lv2":
        return Path("livestyle.dll" if system == "win32" else "livestyle.so")
    if system == "win32":
        return Path("Contents", "x86_64-win", "livestyle.vst3")
    if system == "darwin":
        return Path("Contents", "MacOS", "livestyle")
    return Path("Contents", f"{platform.machine()}-linux", "livestyle.so")


def numbered_styles(bundles: Sequence[Path]) -> list[str]:
    """Returns the styles by their value of the Style parameter.

    Those of an earlier install keep their numbers, so that an LV2 host's menu stays true for old projects.
    """
    earlier = [
        line.removeprefix("name ")
        for bundle in bundles
        for record in bundle.rglob(_RECORD)
        for line in record.read_text(encoding="utf-8", errors="replace").split("\n")
        if line.startswith("name ")
    ]
    installed = [info.name for info in list_presets() if info.name.isprintable()]
    names = list(dict.fromkeys([DEFAULT_STYLE, *earlier, *installed]))
    if len(names) > MAX_STYLES:  # make room by forgetting those that are gone
        names = [name for name in names if name in installed]
    return names[:MAX_STYLES]


def write_bundle(
    bundle: Path,
    library: Path,
    styles: Sequence[str],
    python: str = sys.executable,
    system: str = sys.platform,
) -> None:
    """Replaces `bundle` as a whole, so that a host that has the old library loaded can play on."""
    plugin_format = bundle.suffix[1:]
    place = _library_place(plugin_format, system)
    record = [f"python {python}", f"presets {user_folder().absolute()}", *(f"name {name}" for name in styles)]
    texts = {place.with_name(_RECORD): "\n".join([*record, ""])}
    if plugin_format == "lv2":
        texts[Path("manifest.ttl")] = describe.lv2_manifest(place.name)
        texts[Path("livestyle.ttl")] = describe.lv2_description(styles)
    elif system == "darwin":
        texts[Path("Contents", "Info.plist")] = describe.info_plist()
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bundle.parent, prefix=".", ignore_cleanup_errors=True) as scratch:
        new = Path(scratch, "new")
        (new / place).parent.mkdir(parents=True)
        shutil.copy(library, new / place)
        # Ardour discards a scan that it made in the same second as the library was written.
        os.utime(new / place, (time.time() - 2,) * 2)
        for path, text in texts.items():
            (new / path).write_text(text, encoding="utf-8", errors="surrogateescape", newline="\n")
        if os.path.lexists(bundle):
            bundle.rename(Path(scratch, "old"))
        new.rename(bundle)


def install(
    formats: Sequence[str], header_folders: Sequence[Path] = (), folder: Path | None = None
) -> list[Path]:
    """Installs the formats, and returns their bundles. If anything is lacking, nothing is written."""
    compiler = find_compiler()
    headers = {name: found for name in formats if (found := find_headers(name, header_folders))}
    lacking = [
        f"the {name.upper()} headers ({FORMATS[name].where})" for name in formats if name not in headers
    ]
    advice = "\nName a copy with --headers FOLDER, or build one format with --format" if lacking else ""
    if compiler is None:
        lacking.insert(0, "a C++ compiler (Debian's g++; CXX may name another)")
    if compiler is None or lacking:
        raise LivestyleError(f"to build the plugin, get {' and '.join(lacking)}{advice}")
    styles = numbered_styles([bundle_path(name, folder) for name in FORMATS])
    with tempfile.TemporaryDirectory() as scratch:
        for name, library in compile_libraries(compiler, headers, Path(scratch)).items():
            write_bundle(bundle_path(name, folder), library, styles)
    return [bundle_path(name, folder) for name in formats]


def uninstall(folder: Path | None = None) -> list[Path]:
    """Removes the bundles, and returns those that there were."""
    bundles = [bundle for name in FORMATS if os.path.lexists(bundle := bundle_path(name, folder))]
    for bundle in bundles:
        if bundle.is_symlink():
            bundle.unlink()
        else:
            shutil.rmtree(bundle)
    return bundles
