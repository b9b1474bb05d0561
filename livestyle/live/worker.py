"""The timing process, which `Daemon` starts as `python -m livestyle.live.worker`.

It holds the ports and the engine and does nothing else, because any other work under its GIL would
be heard. It ends, releasing every note, when it is told to or when the other process is gone.
"""

import faulthandler
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from livestyle.engine.events import Notice
from livestyle.errors import LivestyleError
from livestyle.live.backends import open_ports, reopen_ports, silence_libraries
from livestyle.live.ipc import Ended, Opened, Pipe, Start, Stop
from livestyle.live.ports import NoMidiSystem, Ports
from livestyle.live.preset_store import PresetStore
from livestyle.live.reconnect import ReconnectingPorts
from livestyle.live.timing import TimingLoop
from livestyle.live.wiring import Wiring

_DRIVER_SECONDS = 10.0


@contextmanager
def _or_exit() -> Iterator[None]:
    """Exit if the block takes too long.

    A call to a suspended MIDI server never returns, and may hold the GIL. This timer works without it.
    """
    faulthandler.dump_traceback_later(_DRIVER_SECONDS, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _open(start: Start, notices: list[Notice]) -> Ports:
    setup = start.plan.setup
    try:
        with _or_exit():
            ports = open_ports(setup)
        if "jack" not in ports.backend:
            return ports
        return ReconnectingPorts(ports, partial(reopen_ports, ports, setup), notices.append)
    except NoMidiSystem:
        if not start.has_page or setup.backend != "auto" or setup.api or setup.inputs or setup.outputs:
            raise
    notices.append(Notice("no MIDI system, so only the page plays; `livestyle ports` says why", "info"))
    return Ports()


def _go_real_time(threads: list[threading.Thread]) -> None:
    """Run ahead of ordinary programs, where that is allowed, but behind JACK's own threads."""
    sys.setswitchinterval(0.0001)
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_RTTIME)[0] != resource.RLIM_INFINITY:
            return  # some desktops set it, and then one long reload would get us killed
        with suppress(OSError):
            for thread in threads:  # all of them, or one might be passed over while it holds the GIL
                os.sched_setscheduler(thread.native_id or 0, os.SCHED_FIFO, os.sched_param(1))


def _relay(pipe: Pipe, loop: TimingLoop) -> None:
    try:
        while (order := pipe.receive()) is not None:
            loop.order(order)
    finally:
        loop.order(Stop())


def _serve(pipe: Pipe, start: Start) -> None:
    notices: list[Notice] = []
    store = PresetStore(start.plan, notices.append)
    ports = _open(start, notices)
    try:
        wiring = Wiring(ports, notices)
        wiring.start(start.plan.setup, has_page=start.has_page)
        gc.freeze()  # or a full collection would walk every model
        loop = TimingLoop(ports, wiring, store, pipe, record=start.record)
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: loop.stop())
        relay = threading.Thread(target=_relay, args=(pipe, loop), name="relay", daemon=True)
        relay.start()
        _go_real_time([threading.current_thread(), relay, pipe.writer])
        input_name = ports.input_name or next(iter(wiring.names("input")), None)
        output_name = ports.output_name or next(iter(wiring.names("output")), None)
        pipe.send(Opened(input_name, output_name, ports.backend))
        loop.run()
    finally:
        with _or_exit():
            ports.close()


def main() -> None:
    pipe = Pipe(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))
    problem = None
    with silence_libraries():
        try:
            if isinstance(start := pipe.receive(), Start):
                _serve(pipe, start)
        except (LivestyleError, OSError) as error:
            problem = str(error)
        except Exception:
            problem = f"stopped by a fault in livestyle itself; please report this:\n{traceback.format_exc()}"
        pipe.send(Ended(problem))
        pipe.close()
        pipe.writer.join()  # it holds the take's last bars, and ends at once if the other process has gone
        os._exit(0)  # the relay is still reading, and a dead JACK server would hang its library's exit


if __name__ == "__main__":
    main()
