"""Models as named arrays, and the check that stands between a file and an unchecked kernel."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError

Arrays = Mapping[str, NDArray[Any]]
_Scalar = TypeVar("_Scalar", bound=np.generic)


def prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The inverse of `prefixed`. It reads no other array, which matters when they come from a file."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def checked(
    arrays: Arrays, name: str, dtype: type[_Scalar], shape: tuple[int | None, ...], low: float, high: float
) -> NDArray[_Scalar]:
    """A contiguous, read-only array of this shape (None for any length) with every value in [low, high]."""
    if name not in arrays:
        raise LivestyleError(f"the model has no table {name!r}")
    array = arrays[name]
    kinds = "biuf" if np.issubdtype(dtype, np.floating) else "biu"
    if (
        array.dtype.kind not in kinds
        or array.ndim != len(shape)
        or any(size not in (None, found) for size, found in zip(shape, array.shape, strict=True))
    ):
        raise LivestyleError(
            f"the model's table {name!r} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}"
        )
    if array.size and not low <= array.min().item() <= array.max().item() <= high:  # NaN fails too
        raise LivestyleError(f"the model's table {name!r} has values outside {low} to {high}")
    result = np.array(array, dtype=dtype, order="C")
    result.flags.writeable = False
    return result
