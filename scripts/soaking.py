"""The command line and the report that the two soak tests share."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def run_soak(description: str, soak: Callable[[float, int, Path], dict[str, bool]]) -> None:
    """Call `soak` with the minutes, the seed and a scratch folder. Print its checks, and exit by them."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        checks = soak(arguments.minutes, arguments.seed, Path(folder))
    for text, passed in checks.items():
        print("ok  " if passed else "FAIL", text)
    sys.exit(not all(checks.values()))
