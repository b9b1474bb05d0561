"""Runs one job on many files. Results come in order, and a bad file does not stop the rest."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import click

from livestyle.cli.report import report_error
from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.ui.text import printable

Item = TypeVar("Item")
Result = TypeVar("Result")

# A forked worker starts at once. Elsewhere it has to import everything again.
_START_METHOD, _WORTH_SECONDS = ("fork", 0.15) if sys.platform == "linux" else ("spawn", 2.0)
_CHUNK_SECONDS = 0.05

_worker_job: Callable[[Any], Any]


class Batch(Generic[Item, Result]):
    """Iterate to get `(item, job(item))` for each item that succeeds, then call `exit_if_failed`.

    The job and its results must pickle: a module's function, a `functools.partial` of one, or a method.
    It is sent to each worker once. A LivestyleError or OSError from it is reported, and the rest go on.
    """

    def __init__(
        self,
        job: Callable[[Item], Result],
        items: Sequence[Item],
        report: Callable[[Exception], object] = report_error,
    ) -> None:
        self._job, self._items, self._report = job, items, report
        self.failures = 0

    def __iter__(self) -> Iterator[tuple[Item, Result]]:
        for item, outcome in zip(self._items, self._outcomes(), strict=True):
            if isinstance(outcome, Exception):
                self.fail(outcome)
            else:
                yield item, outcome

    def fail(self, error: Exception) -> None:
        self.failures += 1
        self._report(error)

    def write(self, files: Mapping[Path, bytes | None], may_replace: Callable[[Path], bool]) -> None:
        """Write each file and print its name. One with no content has been written already."""
        for target, content in files.items():
            try:
                if content is not None:
                    write_whole(target, content, replace=may_replace(target))
            except OSError as error:
                self.fail(error)
            else:
                click.echo(printable(target))

    def exit_if_failed(self) -> None:
        if self.failures:
            sys.exit(1)

    def _outcomes(self) -> Iterator[Result | Exception]:
        """Yield each item's result or error, in order.

        Starting workers takes time, so items are done in this process until their pace shows that the rest
        would be quicker on all cores.
        """
        cores, spent_seconds = _cores(), 0.0
        for done, item in enumerate(self._items, 1):
            start = time.perf_counter()
            outcome = _attempt(self._job, item)
            spent_seconds += time.perf_counter() - start
            yield outcome
            left = len(self._items) - done
            if min(cores, left) > 1 and spent_seconds / done * left > _WORTH_SECONDS:
                chunk = max(1, min(int(_CHUNK_SECONDS * done / spent_seconds), left // (4 * cores)))
                yield from _on_workers(self._job, self._items[done:], min(cores, left), chunk)
                return


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _attempt(job: Callable[[Item], Result], item: Item) -> Result | Exception:
    """Return the job's result, or its error if that is one to report and go on from."""
    try:
        return job(item)
    except (LivestyleError, OSError) as error:
        return error
    except MemoryError:
        return LivestyleError(f"{item}: there is not enough memory for this file")


def _on_workers(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int, chunk: int
) -> Iterator[Result | Exception]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    context = multiprocessing.get_context(_START_METHOD)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(min(workers, 61), context, _start_worker, (job,)) as pool:  # Windows allows 61
        try:
            # Not pool.map: a pool that is stopped trips over the futures that map has cancelled.
            waiting = deque(pool.submit(_work, items[at : at + chunk]) for at in range(0, len(items), chunk))
            while waiting:
                yield from waiting.popleft().result()
        except BrokenProcessPool:
            raise LivestyleError("a worker process was killed, perhaps for lack of memory") from None
        except BaseException:  # Ctrl-C, or the caller has stopped: do not wait for a long file
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker(job: Callable[[Any], Any]) -> None:
    global _worker_job
    _worker_job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """End this worker when its parent dies. It would otherwise wait for work for ever."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(items: Sequence[object]) -> list[Any]:
    return [_attempt(_worker_job, item) for item in items]
