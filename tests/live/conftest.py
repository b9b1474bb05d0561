import importlib.util
import os
import shutil

import pytest
from support.jack import jack_server


def need(present, what):
    """CI must not pass by skipping the tests of real ports."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"real ports need {what}")


@pytest.fixture(scope="session")
def start_server():
    need(
        shutil.which("jackd") and shutil.which("jack_lsp"),
        "jackd and jack_lsp (on Debian, the package jackd2)",
    )
    need(importlib.util.find_spec("jack"), "the Python package JACK-Client")
    return jack_server


@pytest.fixture(scope="module")
def jack(start_server):
    """The environment that reaches a private server."""
    with start_server("test") as server:
        yield server.env


@pytest.fixture(params=["jack", "rtmidi"])
def backend(request):
    """The options that choose each backend."""
    if request.param == "jack":
        return ["--backend", "jack"]
    need(importlib.util.find_spec("rtmidi"), "python-rtmidi")
    import rtmidi

    need(rtmidi.API_UNIX_JACK in rtmidi.get_compiled_api(), "a python-rtmidi that was built with JACK")
    return ["--backend", "rtmidi", "--api", "jack"]
