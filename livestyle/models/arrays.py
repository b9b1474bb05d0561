"""Models as named arrays. Each is checked as it is loaded, because the kernels do not check bounds."""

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
    """Return the arrays under `prefix`, undoing `prefixed`. No other array is unpacked from a file."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def checked(
    arrays: Arrays, name: str, dtype: type[_Scalar], shape: tuple[int | None, ...], low: float, high: float
) -> NDArray[_Scalar]:
    """Return the named array as a contiguous, read-only copy, or raise if it is not as expected.

    It must have this shape, where None allows any length, and every value must lie from `low` to `high`.
    """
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
