"""Fuzz the plugin's native core under the address and undefined-behaviour sanitizers.

    python -m scripts.plugin_fuzz --blocks 1000000

It fails on a bad access, an allocation in the audio thread, output that is not MIDI, or a hanging note.
The helper's end of the same messages is fuzzed by tests/plugin/test_records.py.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from livestyle.plugin.build import CORE, find_compiler, source_folder
from livestyle.plugin.describe import header

FLAGS = [
    "-std=c++17",
    "-O1",
    "-g",
    "-pthread",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-D_GLIBCXX_ASSERTIONS",
    "-fno-sanitize-recover=all",
]
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow,bounds-strict"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--blocks", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sources = [source_folder() / f"{name}.cpp" for name in (*CORE, "system_posix")]
    sources.append(Path(__file__).parents[1] / "tests" / "plugin" / "fuzz_core.cpp")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "generated.h").write_text(header(), encoding="utf-8")
        program, includes = Path(folder, "fuzz_core"), ["-I", folder, "-I", source_folder()]
        subprocess.run(
            [*find_compiler(), *FLAGS, SANITIZERS, *includes, *sources, "-ldl", "-o", program], check=True
        )
        sys.exit(subprocess.run([program, str(arguments.seed), str(arguments.blocks)]).returncode != 0)
