"""The slow checks of the plugin: real hosts, and the Windows build.

    python -m scripts.plugin_hosts [ardour] [ardour-playing] [jalv] [windows]

On Debian they need the packages ardour; jalv and jackd2; and g++-mingw-w64-x86-64-posix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from livestyle.music.tunes import HYMN, REEL
from livestyle.plugin.build import compile_libraries, find_headers
from livestyle.plugin.describe import LV2_URI
from livestyle.plugin.install import numbered_styles, write_bundle
from tests.support.ardour import Ardour
from tests.support.daw import Clip, assert_same, between, build, paired
from tests.support.jack import RATE, Player, hanging, jack_server, wait_until
from tests.support.midi_files import line

LOOP_FOUR_TIMES = """
Session:request_play_loop(true, false) Session:request_roll(UI)
for _ = 1, 4 do
  repeat sleep(0.05) until Session:transport_sample() > 96000
  repeat sleep(0.05) until Session:transport_sample() < 96000
end
sleep(0.6) Session:request_stop(false, false, UI) sleep(3)
"""


def compare(what, heard, wanted):
    try:
        assert_same(heard, wanted)
    except (AssertionError, TypeError):
        differing = [pair for pair in zip(heard, wanted, strict=False) if not alike(*pair)]
        return check(f"{what}: {len(heard)} notes for {len(wanted)}; {differing[:1]}", False)
    frames = max(abs(one.start - other.start) for one, other in zip(heard, wanted, strict=True)) * RATE
    return check(f"{what}: {len(heard)} notes, at most {frames:.2f} frames from their places", True)


def alike(one, other):
    return one[1:4] == other[1:4] and abs(one.start - other.start) + abs((one.end or 0) - other.end) < 1e-4


def check(what, passed):
    print("ok  " if passed else "FAIL", what, flush=True)
    return passed


def ardour(folder, bundles):
    clip = Clip.of(REEL, 8, bpm=97)
    jig = line([67, 69, 71, 72, 71, 69, 67, 64, 62, 64, 67, 69] * 2, 0.5, start=19)
    changing = Clip(
        Clip.of(REEL).rows + jig + Clip.of(HYMN, start=38).rows,
        ((0, 97), (8, 131), (46, 110)),
        ((0, 4, 4), (16, 6, 8), (34, 2, 2)),
    )
    bar = clip.seconds(4)
    for name, bundle in bundles.items():
        project = Ardour(folder / name, bundle, clip)
        heard = project.bounce(0, 9 * bar)
        yield compare(f"{name}, fresh", paired(heard), paired(clip.converted()))

        rest = clip._replace(rows=[row for row in clip.rows if row[1] >= 16])
        heard = project.bounce(4 * bar - 0.001, 9 * bar)
        yield compare(f"{name}, from bar 5", between(heard, 4 * bar), paired(rest.converted()))

        jazz, pop = map(numbered_styles([]).index, ("jazz", "pop"))
        heard = project.bounce(0, 9 * bar, f'set("Style", {jazz})')
        yield compare(f"{name}, jazz", paired(heard), paired(clip.converted(style="jazz")))
        yield check(f"{name}, saved and reopened: the same bounce", project.bounce(0, 9 * bar) == heard)

        at = round(4 * bar * RATE)
        points = f"{{ {{0, {jazz}}}, {{{at - 500}, {jazz}}}, {{{at}, {pop}}}, {{{3 * at}, {pop}}} }}"
        automated = project.bounce(0, 9 * bar, f'automate("Style", {points})')
        yield compare(
            f"{name}, automated, bars 1-3", between(automated, 0, 3 * bar), between(heard, 0, 3 * bar)
        )
        changed = between(automated, 4 * bar, 5 * bar) != between(heard, 4 * bar, 5 * bar)
        yield check(f"{name}, automated: bar 5 changes, nothing hangs", changed and not hanging(automated))
        yield check(
            f"{name}, automated and reopened: the same bounce", project.bounce(0, 9 * bar) == automated
        )

        project = Ardour(folder / f"{name}-changing", bundle, changing)
        heard, wanted = project.bounce(0, changing.length + 1), changing.converted()
        for what, quarters in [
            ("a new tempo", (8, 12)),
            ("6/8", (16, 31)),
            ("2/2", (34, 42)),
            ("a new tempo in 2/2", (46, 99)),
        ]:
            start, end = map(changing.seconds, quarters)
            yield compare(f"{name}, after {what}", between(heard, start, end), between(wanted, start, end))


def ardour_playing(folder, bundles):
    """Real time, on Ardour's dummy audio device."""
    clip = Clip([(pitch, onset, length - 0.1) for pitch, onset, length in Clip.of(REEL, 2).rows])
    wanted = [note._replace(end=min(note.end, 4)) for note in paired(clip.converted())]
    for name, bundle in bundles.items():
        project = Ardour(folder / name, bundle, clip)
        project.set_loop(0, 4)
        heard = project.perform(LOOP_FOUR_TIMES)
        # An LV2 is not told of the loop, and learns of it from the first wrap.
        for start in (0, 4, 8, 12) if name == "vst3" else (8, 12):
            yield compare(f"{name}, pass {start // 4 + 1}", between(heard, start, start + 4, -start), wanted)
        yield check(f"{name}, Stop silences at once", not hanging(heard) and max(heard)[0] < 18)


def jalv(folder, bundles):
    clip = Clip.of(HYMN, 8)
    with jack_server("plugin") as server:
        env = os.environ | server.env | {"LV2_PATH": f"{bundles['lv2'].parent}:/usr/lib/lv2"}
        quiet = {"env": env, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(["jalv", "-n", "livestyle", LV2_URI], stdin=subprocess.PIPE, **quiet) as host:
            try:
                wait_until(lambda: b"livestyle:out" in subprocess.check_output(["jack_lsp"], env=env), "jalv")
                messages = [(2 + seconds, data) for seconds, data in clip.messages()]
                ports = ["livestyle:in"], ["livestyle:out"]
                with Player(server.env, messages, *ports, seconds=clip.length + 9) as player:
                    heard = [(frame / RATE - 8, data) for frame, data in player.finish()]
            finally:
                host.terminate()
    yield compare("jalv", paired(heard), paired(clip.converted()))


def windows(folder, bundles):
    compiler, headers = ["x86_64-w64-mingw32-g++-posix"], {"vst3": find_headers("vst3")}
    library = compile_libraries(compiler, headers, folder, "win32")["vst3"]
    write_bundle(folder / "livestyle.vst3", library, ["jig"], "python.exe", "win32")
    table = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", library], text=True)
    needs = [row.split()[-1] for row in table.splitlines() if "DLL Name" in row]
    passed = "GetPluginFactory" in table and not any(name.startswith("lib") for name in needs)
    yield check(f"windows: the VST3 builds, and needs only {', '.join(needs)}", passed)


CHECKS = {"ardour": ardour, "ardour-playing": ardour_playing, "jalv": jalv, "windows": windows}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    names = parser.parse_args().checks or list(CHECKS)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LIVESTYLE_PRESETS"] = os.environ["XDG_STATE_HOME"] = scratch
        bundles = {} if names == ["windows"] else build(Path(scratch, "plugins"))
        results = []
        for name in names:
            Path(scratch, name).mkdir()
            results += CHECKS[name](Path(scratch, name), bundles)
    sys.exit(not all(results))
