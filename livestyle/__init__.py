"""Restyle a melody as it is played, and hear which style it is in.

The names in `__all__` are the Python API, and docs/python.md describes them. Everything else may change.
"""

from typing import TYPE_CHECKING

from livestyle.errors import LivestyleError

if TYPE_CHECKING:
    from livestyle.api import (
        Belief,
        Melody,
        Preset,
        detect_style,
        load_style,
        make_melody,
        read_melodies,
        restyle_melody,
        restyle_messages,
        save_style,
        train_style,
        write_melody,
    )

__all__ = [
    "Belief",
    "LivestyleError",
    "Melody",
    "Preset",
    "detect_style",
    "load_style",
    "make_melody",
    "read_melodies",
    "restyle_melody",
    "restyle_messages",
    "save_style",
    "train_style",
    "write_melody",
]


def __getattr__(name: str) -> object:
    """The API loads NumPy, which `livestyle --help` must not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'livestyle' has no attribute {name!r}")
    from livestyle import api

    return getattr(api, name)
