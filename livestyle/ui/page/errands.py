"""Reads a file, or writes what was heard, in a short-lived process of low priority.

In the plugin the server shares its process with the timing loop, so work done on a thread would be heard.
"""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from livestyle.errors import LivestyleError
from livestyle.ui.page.loop import Loop, loop_of

CHUNK_BYTES = 2**16  # large values move in pieces, so that no one copy holds up other threads
MAX_TUNES = 200  # of one book
MAX_MIDI_BYTES = 2 * 2**20  # about a quarter of a million notes
_SECONDS = 120
_REMEDY = "`livestyle convert` can restyle it"


async def read_loops(name: str, chunks: Sequence[bytes], melody: tuple[int, int] | None = None) -> list[Loop]:
    """Return a file's tunes. `melody` is the number of a tune and of the instrument that it is to take."""
    loops: list[Loop] = pickle.loads(b"".join(await run(_read_loops, chunks, name, melody)))
    return loops


def _read_loops(data: bytes, name: str, melody: tuple[int, int] | None) -> bytes:
    from livestyle.files.song.reading import read_tunes

    if len(data) > MAX_MIDI_BYTES and b"MThd" in data[:1024]:
        raise LivestyleError(f"{name}: is a MIDI file of more than {MAX_MIDI_BYTES >> 20} MB; {_REMEDY}")
    book, loops = read_tunes(Path(name), data=data), list[Loop]()
    problems = list(book.skipped)
    if len(book.tunes) > MAX_TUNES:
        problems.append(f"only the first {MAX_TUNES} of its {len(book.tunes)} tunes are listed")
    for song in book.tunes[:MAX_TUNES]:
        try:
            loops.append(loop_of(song, melody[1] if melody and melody[0] == len(loops) else None))
        except LivestyleError as error:
            problems.append(f"{song.label} {error} on the page; {_REMEDY}".strip())
    if not loops:
        raise LivestyleError(f"{name}: {problems[-1]}")
    loops[0] = loops[0]._replace(remarks=(*loops[0].remarks, *problems[:3]))
    return pickle.dumps(loops)


async def run(job: Callable[..., bytes], chunks: Sequence[bytes], *arguments: Any) -> list[bytes]:
    """Return the result of `job(joined chunks, *arguments)` in chunks, or raise its LivestyleError."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", f"from {__name__} import main; main()"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin and process.stdout
    try:
        async with asyncio.timeout(_SECONDS):
            with suppress(ConnectionError):  # it has died, which is reported below
                for chunk in (pickle.dumps((job, arguments)), *chunks):
                    process.stdin.write(chunk)
                    await process.stdin.drain()
            process.stdin.close()
            result = []
            while chunk := await process.stdout.read(CHUNK_BYTES):
                result.append(chunk)
            if status := await process.wait():
                raise LivestyleError(b"".join(result).decode(errors="replace") or f"failed (status {status})")
            return result
    except TimeoutError:
        raise LivestyleError(f"the file took more than {_SECONDS} seconds, so it was given up") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)
    job, arguments = pickle.load(sys.stdin.buffer)
    try:
        sys.stdout.buffer.write(job(sys.stdin.buffer.read(), *arguments))
    except Exception as error:
        text = str(error) if isinstance(error, LivestyleError) else f"a fault in livestyle: {error!r}"
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.exit(1)
