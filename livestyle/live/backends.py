"""Choosing a backend. Each is imported only when it is tried."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from livestyle.engine.setup import DEFAULT_NAME, Setup
from livestyle.errors import LivestyleError
from livestyle.live.ports import NoMidiSystem, Ports


@contextmanager
def silence_libraries() -> Iterator[None]:
    """Discard what JACK, ALSA and RtMidi print from C, some of it even on the standard output."""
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


def open_jack(name: str = DEFAULT_NAME) -> Ports:
    from livestyle.live.jack_ports import JackPorts

    return JackPorts(name)


def open_rtmidi(api: str | None, name: str = DEFAULT_NAME) -> Ports:
    from livestyle.live.rtmidi_ports import RtMidiPorts

    return RtMidiPorts(api, name)


def open_ports(setup: Setup) -> Ports:
    """A name that was chosen is meant to be relied on, so it is an error if JACK has to alter it."""
    ports = _open_backend(setup)
    if setup.name != DEFAULT_NAME and ports.input_name and not ports.input_name.startswith(f"{setup.name}:"):
        ports.close()
        raise LivestyleError(f"another program is already called {setup.name}; give --name another name")
    return ports


def reopen_ports(ports: Ports, setup: Setup) -> Ports:
    """New ports on the same backend as `ports`, whose server had stopped."""
    return open_jack(setup.name) if ports.backend == "jack" else open_rtmidi("jack", setup.name)


def _open_backend(setup: Setup) -> Ports:
    if setup.backend == "jack":
        if setup.api:
            raise LivestyleError("--api belongs to the rtmidi backend; leave it out, or use --backend rtmidi")
        return open_jack(setup.name)
    if setup.backend == "rtmidi" or setup.api:
        return open_rtmidi(setup.api, setup.name)
    try:
        return open_jack(setup.name)
    except NoMidiSystem as no_jack:
        try:
            return open_rtmidi(None, setup.name)
        except NoMidiSystem as error:
            raise NoMidiSystem(
                f"no MIDI system: {error}; and {no_jack}.\n`livestyle run --web` plays without one"
            ) from None
