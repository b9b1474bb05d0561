"""The plugin in a scripted host: an offline render beside `convert`, and eight instances in real time."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.convert import python
from benchmarks.timing import Comparison, median_seconds
from livestyle.music.tunes import HYMN, MINOR, REEL
from tests.support.daw import Clip, Daw, assert_same, between, build, helpers, paired

STYLES = ("jig", "jazz", "pop", "chorale", "blues", "reel", "ragtime", "classical")


def medley(bars: int) -> Clip:
    tunes = [tune for tune in (REEL, HYMN, MINOR) if tune.melody.meter.bar_quarters == 4]
    starts = range(0, bars, 8)
    return Clip(
        [row for n, bar in enumerate(starts) for row in Clip.of(tunes[n % len(tunes)], 8, start=4 * bar).rows]
    )


def render(bundle: Path, clip: Clip, messages: list) -> list:
    """From loading the plugin to closing it, so with the helper's start and the script's own work."""
    with Daw(bundle, block=1024) as daw:
        return daw.play(clip, messages=messages)


def eight_at_once(bundle: Path, clip: Clip) -> Iterator[Comparison]:
    wanted = [paired(clip.converted(style=style)) for style in STYLES]
    with ExitStack() as stack:
        daws = [stack.enter_context(Daw(bundle, block=256, Style=style)) for style in STYLES]
        for daw in daws:
            daw.stop()  # offline, so that it returns once its helper is ready
            daw.plugin.non_realtime = False
        seconds, processes = clip.length + 7, helpers()
        used = -sum(sum(process.cpu_times()[:2]) for process in processes)
        began = time.monotonic()
        for reached, *_ in zip(*(daw.blocks(clip, seconds) for daw in daws), strict=True):
            time.sleep(max(began + reached - time.monotonic(), 0))
        used += sum(sum(process.cpu_times()[:2]) for process in processes)
        took = time.monotonic() - began
        memory = sum(process.memory_full_info().pss for process in processes)
    for daw, notes in zip(daws, wanted, strict=True):
        assert_same(between(daw.heard, 0), notes)
    yield Comparison("Eight instances, every note `convert`'s to the frame", took, "The music", seconds)
    yield Comparison(f"Their helpers' processor time ({memory / 8e6:.0f} MB each)", used, "One core", seconds)


def compare() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LIVESTYLE_PRESETS"] = folder
        bundles = build(Path(folder, "plugins"))
        for bars in (16, 120, 960):
            clip, source = medley(bars), Path(folder, "in.mid")
            source.write_bytes(clip.midi())
            command = ("-m", "livestyle", "convert", source, "--to", "jig", "-o", Path(folder, "out.mid"))
            converting, messages = median_seconds(partial(python, *command), 3), clip.messages()
            for name, bundle in bundles.items():
                rendering = median_seconds(partial(render, bundle, clip, messages), 3)
                yield Comparison(f"Render {bars} bars, {name.upper()}", rendering, "`convert`", converting)
        yield from eight_at_once(bundles["vst3"], medley(16))
