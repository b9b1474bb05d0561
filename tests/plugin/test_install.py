import shutil
import sys

import pytest
from click.testing import CliRunner
from support.daw import library_of
from support.systems import posix_only

from livestyle.cli.plugin import command
from livestyle.errors import LivestyleError
from livestyle.plugin import build, install

pytestmark = posix_only("a home folder that HOME can move")


@pytest.fixture
def home(tmp_path, monkeypatch, bundles):
    """An empty home folder. The libraries are copied and not compiled again."""
    libraries = {name: library_of(bundle) for name, bundle in bundles.items()}
    monkeypatch.setattr(
        install, "compile_libraries", lambda _, headers, __: {name: libraries[name] for name in headers}
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def run(*words):
    return CliRunner().invoke(command, words, catch_exceptions=False).output


def recorded(bundle):
    return next(bundle.rglob("installed.txt")).read_text(encoding="utf-8").splitlines()


def test_install_and_uninstall_touch_only_our_own_bundles(home):
    (other := home / ".lv2" / "other.lv2").mkdir(parents=True)
    run("install")
    for bundle in (home / ".vst3" / "livestyle.vst3", home / ".lv2" / "livestyle.lv2"):
        assert recorded(bundle)[0:3:2] == [f"python {sys.executable}", "name jig"]
    assert run("uninstall").count("Removed") == 2
    assert sorted(home.glob("*/*")) == [other]
    assert run("uninstall") == "The plugin is not installed.\n"


def test_a_new_style_takes_the_next_number_and_moves_no_other(home, user_presets):
    (user_presets / "zydeco.yaml").write_text("extends: jig\n")
    run("install")
    before = recorded(home / ".lv2")
    (user_presets / "air.yaml").write_text("extends: jig\n")
    run("install")
    assert recorded(home / ".lv2") == [*before, "name air"]


def test_without_the_headers_it_says_what_to_get_and_writes_nothing(home, monkeypatch, tmp_path_factory):
    copy = tmp_path_factory.mktemp("DPF")
    shutil.copytree(build.find_headers("vst3") / "travesty", copy / "distrho" / "src" / "travesty")
    monkeypatch.setattr(build, "_INCLUDE_FOLDERS", ())
    with pytest.raises(LivestyleError, match=r"dpf-source.*lv2-dev"):
        run("install")
    assert not list(home.iterdir())
    assert "livestyle.vst3" in run("install", "--format", "vst3", "--headers", str(copy))


def test_without_a_compiler_it_says_so(home, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(LivestyleError, match=r"get a C\+\+ compiler"):
        run("install")
