"""Compiling the native code, on the user's machine and against the headers that are installed there."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.plugin.describe import header

CORE = ("core", "output", "keeper", "settings", "helper_end")
_INCLUDE_FOLDERS = (
    "/usr/include",
    "/usr/local/include",
    "/opt/homebrew/include",
    "/usr/share/dpf",
    f"{sys.prefix}/include",
)


class Headers(NamedTuple):
    file: str  # as the adapter includes it
    where: str  # for the user who lacks them


FORMATS = {
    "vst3": Headers("travesty/factory.h", "Debian's dpf-source, or a copy of github.com/DISTRHO/DPF"),
    "lv2": Headers("lv2/core/lv2.h", "Debian's lv2-dev, or a copy of github.com/lv2/lv2"),
}


def source_folder() -> Path:
    """Returns ext/plugin, which is inside the package once that is installed."""
    package = Path(__file__).parent
    return package / "native" if (package / "native").is_dir() else package.parents[1] / "ext" / "plugin"


def find_headers(plugin_format: str, given: Sequence[Path] = ()) -> Path | None:
    """Returns the folder to include for a format. A given folder may be the top of a source tree."""
    for folder in (*given, *map(Path, _INCLUDE_FOLDERS)):
        for below in ("", "include", "distrho/src"):
            if (folder / below / FORMATS[plugin_format].file).is_file():
                return folder / below
    return None


def find_compiler() -> list[str] | None:
    chosen = shlex.split(os.environ.get("CXX", ""), posix=sys.platform != "win32")
    commands = [chosen] if chosen else [["c++"], ["g++"], ["clang++"]]
    return next((command for command in commands if shutil.which(command[0])), None)


def compile_libraries(
    compiler: Sequence[str], headers: dict[str, Path], folder: Path, system: str = sys.platform
) -> dict[str, Path]:
    """Builds a library in `folder` for each format in `headers`, and returns their paths."""
    (folder / "generated.h").write_text(header(), encoding="utf-8")
    windows = system == "win32"
    common = [*CORE, "system_windows" if windows else "system_posix"]
    flags = ["-std=c++17", "-O2", "-fvisibility=hidden", "-pthread", *([] if windows else ["-fPIC"])]

    def compile_one(name: str) -> None:
        # After the compiler's own folders, so that a cross-compiler never takes this system's C library.
        includes = ["-idirafter", str(headers[name])] if name in headers else []
        source = source_folder() / f"{name}.cpp"
        _run([*compiler, *flags, "-I", folder, *includes, "-c", source, "-o", folder / f"{name}.o"])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, [*headers, *common]))
    # Windows has none of MinGW's libraries, so they are linked in.
    linking = {"win32": ["-static"], "linux": ["-ldl"]}
    libraries = {name: folder / f"{name}.library" for name in headers}
    for name, library in libraries.items():
        objects = [folder / f"{part}.o" for part in (name, *common)]
        _run([*compiler, *flags, "-shared", *objects, *linking.get(system, []), "-o", library])
    return libraries


def _run(command: Sequence[str | Path]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        lines = result.stderr.splitlines() or [f"status {result.returncode}"]
        first = next((line for line in lines if "error" in line or "cannot" in line), lines[-1])
        raise LivestyleError(f"{command[0]} could not build the plugin, which needs C++17:\n{first}")
