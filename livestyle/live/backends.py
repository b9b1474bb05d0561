"""Choosing a backend. Each is imported only when it is tried."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.live.ports import NoMidiSystem, Ports


@contextmanager
def silence_libraries() -> Iterator[None]:
    """JACK, ALSA and RtMidi print from C, some even on the standard output."""
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        for stream in kept:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)


def open_jack() -> Ports:
    from livestyle.live.jack_ports import JackPorts

    return JackPorts()


def open_rtmidi(api: str | None) -> Ports:
    from livestyle.live.rtmidi_ports import RtMidiPorts

    return RtMidiPorts(api)


def open_ports(setup: Setup) -> Ports:
    if setup.backend == "jack":
        if setup.api:
            raise LivestyleError("--api belongs to the rtmidi backend; leave it out, or use --backend rtmidi")
        return open_jack()
    if setup.backend == "rtmidi" or setup.api:
        return open_rtmidi(setup.api)
    try:
        return open_jack()
    except NoMidiSystem as no_jack:
        try:
            return open_rtmidi(None)
        except NoMidiSystem as error:
            raise NoMidiSystem(
                f"no MIDI system: {error}; and {no_jack}.\n`livestyle run --web` plays without one"
            ) from None
