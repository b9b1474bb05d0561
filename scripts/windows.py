"""Build a Windows wheel on Linux, and run the demo and the tests from it under Wine.

    python -m scripts.windows
    python -m scripts.windows tests/files -x    # other arguments go to pytest

It needs micromamba, and Debian's wine, wine64, g++-mingw-w64-x86-64-posix, lv2-dev and dpf-source. Run it
from a development install on Python 3.11 or 3.12. The wheel is for that version of Python, and its demo must
write the same MIDI files as that install's.
Everything stays in the --work folder, so a second run compiles only the kernels that have changed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from livestyle.plugin.build import FORMATS, compile_libraries, find_headers

ROOT = Path(__file__).absolute().parents[1]
COMPILER = "x86_64-w64-mingw32-gcc"
PLUGIN_COMPILER = "x86_64-w64-mingw32-g++-posix"
VERSION = "{}.{}".format(*sys.version_info)
TAG = VERSION.replace(".", "")
PIP = (sys.executable, "-m", "pip", "--quiet")
# pip chooses dependencies for the system that it runs on, so it misses colorama. NumPy 1.26 is the oldest
# that livestyle allows, and the stricter test: on Windows its default integer has only 32 bits.
ALSO_INSTALLED = ["colorama", "numpy==1.26.4"]


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True)


def make_python(folder: Path) -> None:
    """Puts conda-forge's Python for Windows in `folder`."""
    where = ["--prefix", folder, "--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", "--yes", "--quiet", *where, f"python={VERSION}", CONDA_OVERRIDE_WIN="10")
    # Wine 8 drops the empty pipe message that wakes a process pool, which then hangs.
    pool = folder / "Lib" / "concurrent" / "futures" / "process.py"
    patched = pool.read_bytes().replace(b'send_bytes(b"")', b'send_bytes(b"x")')
    pool.unlink()  # it is a hard link into micromamba's cache
    pool.write_bytes(patched)


def copy_project(folder: Path) -> None:
    """Makes `folder` hold the files that git does not ignore. Their times are kept, for the next build."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    shutil.rmtree(folder, ignore_errors=True)
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)


def build_wheel(project: Path, python: Path, work: Path) -> Path:
    """Builds with the project's own setup.py, so that the wheel holds what one built on Windows would."""
    built, wheels, config = work / "build", work / "dist", work / "cross.cfg"
    tools = work / f"tools{TAG}"  # kept, because with a new copy of Cython every kernel is out of date
    if not tools.exists():
        settings = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))
        run(*PIP, "install", "--target", tools, *settings["build-system"]["requires"])
    built.mkdir(exist_ok=True)
    (project / "build").symlink_to(built)
    for path in built.glob("lib*/**/*"):
        if path.is_file() and path.suffix != ".pyd":  # or a file that was since deleted would ship
            path.unlink()
    shutil.rmtree(wheels, ignore_errors=True)
    config.write_text(
        f"[build_ext]\ninclude_dirs = {python / 'include'}\nlibrary_dirs = {python / 'libs'}\n"
        f"libraries = python{TAG}\n[bdist_wheel]\nplat_name = win_amd64\n"
    )
    run(
        *(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", wheels, project),
        PYTHONPATH=str(tools),
        CC=COMPILER,
        CFLAGS="-DMS_WIN64 -DNDEBUG -Werror=vla -Werror=pointer-arith",  # MSVC has neither extension
        LDSHARED=f"{COMPILER} -shared -static-libgcc",
        SETUPTOOLS_EXT_SUFFIX=f".cp{TAG}-win_amd64.pyd",
        DIST_EXTRA_CONFIG=str(config),
    )
    return next(wheels.glob("*.whl"))


def install(wheel: Path, python: Path) -> None:
    packages = python / "Lib" / "site-packages"
    pip = [*PIP, "install", "--no-compile", "--upgrade", "--target", packages]
    pip += ["--platform", "win_amd64", "--only-binary", ":all:"]
    if (packages / "pytest").exists():
        run(*pip, "--no-deps", wheel)
    else:
        run(*pip, f"{wheel}[test]", *ALSO_INSTALLED)


def build_plugin(folder: Path) -> None:
    """Compiles both formats here, since the tests have no compiler under Wine."""
    folder.mkdir(exist_ok=True)
    headers = {name: found for name in FORMATS if (found := find_headers(name))}
    if len(headers) < len(FORMATS):
        sys.exit("The plugin's headers are missing. On Debian, they are in lv2-dev and dpf-source.")
    compile_libraries([PLUGIN_COMPILER], headers, folder, "win32")


def wine(python: Path, *arguments: str, cwd: Path) -> None:
    variables = {
        "WINEPREFIX": str(python.with_name("wine")),
        "WINEPATH": f"{python};{python / 'Library' / 'bin'}",
        "WINEDEBUG": "-all",
        # Wine's C library lacks complex numbers, so Microsoft's is taken from beside Python. The others would
        # offer downloads, add to the desktop's menus, or wait for a click after a crash.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "LIVESTYLE_BUILT_PLUGINS": f"Z:{python.with_name('plugin')}",
    }
    # Through a pipe, because under Wine Python does not start if its output is a file.
    piped = ["bash", "-o", "pipefail", "-c", 'wine "$@" </dev/null 2>&1 | cat', "wine"]
    run(*piped, python / "python.exe", *arguments, cwd=cwd, **variables)


def check_demo(python: Path, work: Path) -> None:
    """Exits unless the demo writes the same files on both systems, and the same bytes in each MIDI file."""
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        linux, windows = Path(scratch, "linux"), Path(scratch, "windows")
        wine(python, "-m", "livestyle", "demo", "-o", windows.name, cwd=windows.parent)
        run(sys.executable, "-m", "livestyle", "demo", "-o", linux, cwd=ROOT)
        wanted, found = (
            {path.name: path.suffix == ".mid" and path.read_bytes() for path in folder.iterdir()}
            for folder in (linux, windows)
        )
    if differing := sorted({name for name, _ in wanted.items() ^ found.items()}):
        sys.exit(f"The demo's files differ from Linux's: {', '.join(differing)}")
    print(f"The demo's {sum(map(bool, found.values()))} MIDI files equal Linux's.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument(
        "--work", type=Path, default=ROOT / "build" / "windows", help="default: build/windows"
    )
    parser.add_argument("--only", choices=["wheel", "demo", "tests"], help="the wheel is built in any case")
    arguments, for_pytest = parser.parse_known_args()
    programs = ("micromamba", "wine", COMPILER, PLUGIN_COMPILER)
    if lacking := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"Not on the PATH: {', '.join(lacking)}")
    work = arguments.work.absolute()
    python, project = work / f"python{TAG}", work / "project"
    if not python.exists():
        make_python(python)
    copy_project(project)
    wheel = build_wheel(project, python, work)
    print(f"Built {wheel}", flush=True)
    if arguments.only == "wheel":
        return
    install(wheel, python)
    shutil.rmtree(project / "livestyle")  # so that the tests can import only what the wheel holds
    if arguments.only != "tests":
        check_demo(python, work)
    if arguments.only != "demo":
        build_plugin(work / "plugin")
        wine(python, "-m", "pytest", *for_pytest, cwd=project)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # the program has said why
