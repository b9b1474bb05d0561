"""Files that appear whole or not at all, and never in the place of one that must stay."""

import errno
import os
from pathlib import Path


def check_writable(path: Path, *, replace: bool = True) -> None:
    """Raise an OSError if `path` is read-only, or if it exists and may not be replaced.

    A name that livestyle chose may belong to an unrelated file, so callers pass `replace` only if the
    user typed that very name or gave --force.
    """
    # The mode is tested too because root has access to everything.
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "is read-only, so it is not replaced; write somewhere else", str(path))
    if not replace and os.path.lexists(path):
        raise OSError(errno.EEXIST, "already exists; give --force to replace it, or another -o", str(path))


def write_whole(path: Path, content: bytes, *, durable: bool = False, replace: bool = True) -> None:
    """Write beside `path`, then rename. `durable` also survives a power cut, at the cost of a disk flush."""
    check_writable(path, replace=replace)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if path.is_file():  # a private file stays private
                partial.chmod(path.stat().st_mode & 0o777)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
