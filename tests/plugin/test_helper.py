"""The helper's life: whatever becomes of it, the host is not harmed, and it never outlives the host."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.daw import Clip, Daw, assert_same, between, helpers, library_of, paired
from support.jack import hanging, wait_until

from livestyle.music.tunes import REEL
from livestyle.plugin.install import write_bundle

# The chord is still held when the helper fails.
CLIP = Clip([*Clip.of(REEL, 12).rows, (38, 0, 40), (45, 0, 40)])


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_scanning_starts_nothing_and_closing_ends_the_helper(bundles):
    with Daw(bundles["vst3"]) as daw:
        daw.plugin.set_state(daw.plugin.get_state())
        with pytest.raises(TimeoutError):
            wait_until(helpers, seconds=0.15)
        daw.process(64)
        (helper,) = helpers()
        if sys.platform == "linux":  # the memory has no name that another program could open
            assert [area.path for area in helper.memory_maps() if "memfd:livestyle" in area.path]
    assert not helper.is_running()


@pytest.mark.parametrize(("plugin_format", "harm"), [("vst3", "kill"), ("lv2", "kill"), ("vst3", "suspend")])
def test_a_helper_that_fails_under_a_held_note(bundles, plugin_format, harm):
    with Daw(bundles[plugin_format]) as daw:
        daw.play(CLIP, 6.5)
        assert {(0, 38), (0, 45)} <= hanging(daw.heard)
        (helper,) = helpers()
        getattr(helper, harm)()
        daw.plugin.non_realtime = False
        # Far faster than real time, so that no new helper can be ready.
        heard = daw.play(CLIP, start=6.5)
        assert not hanging(heard)
        assert_same(between(heard, 6.5), between(CLIP.messages(), 6.5))
        if harm == "suspend":
            helper.resume()
        daw.plugin.non_realtime = True
        daw.stop()
        short = Clip.of(REEL, 2)
        assert_same(paired(daw.play(short)), paired(short.converted()))
        assert (helpers() == [helper]) == (harm == "suspend")


def test_a_render_waits_for_the_next_helper_and_loses_no_bar(bundles):
    with Daw(bundles["lv2"]) as daw:
        daw.play(CLIP, 6.5)
        helpers()[0].kill()
        heard = daw.play(CLIP, start=6.5)
    assert not hanging(heard)
    assert {int(note.start // 2) for note in paired(heard) if note.pitch > 50} == set(range(12))
    assert [note[:3] for note in between(heard, 12)] != [note[:3] for note in between(CLIP.messages(), 12)]


def test_with_no_helper_notes_pass_with_the_same_latency(bundles, tmp_path):
    bundle = tmp_path / "livestyle.vst3"
    write_bundle(bundle, library_of(bundles["vst3"]), ["jig"], python=str(tmp_path / "gone"))
    with Daw(bundle) as daw:
        assert_same(paired(daw.play(CLIP)), paired(CLIP.messages()))
        assert (daw.latency, daw.get("Status")) == (6, "No helper: run livestyle plugin install")


def test_the_helper_leaves_when_the_host_is_killed(bundles):
    script = f"from support.daw import Daw; daw = Daw({str(bundles['vst3'])!r})\n"
    script += "daw.process(64); print(flush=True); input()"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, env=env) as host:
        host.stdout.readline()
        (helper,) = helpers(host.pid)
        host.kill()
    wait_until(lambda: is_gone(helper), "the helper to leave", 10)
