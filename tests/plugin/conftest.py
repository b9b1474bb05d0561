import importlib.util
import os

import pytest
from support.daw import BUILT_PLUGINS, Daw, build

from livestyle.plugin.build import FORMATS, find_compiler, find_headers


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """Both formats, installed in a folder of their own. CI must not pass by skipping them."""
    can_build = find_compiler() and all(map(find_headers, FORMATS))
    if not ((can_build or BUILT_PLUGINS) and importlib.util.find_spec("minihost")):
        why = "the plugin's tests need minihost and, on Debian, g++, lv2-dev and dpf-source"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(why)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIVESTYLE_PRESETS", str(tmp_path_factory.mktemp("no-presets")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))  # for the log
        yield build(tmp_path_factory.mktemp("plugins"))


@pytest.fixture(scope="module")
def lasting_daw(bundles):
    with Daw(bundles["vst3"]) as daw:
        yield daw, daw.plugin.get_state()


@pytest.fixture
def daw(lasting_daw):
    """A VST3 that is as good as new, but whose helper is running already."""
    daw, state = lasting_daw
    daw.plugin.set_state(state)
    daw.settle(6)
    return daw
