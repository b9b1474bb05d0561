"""Timing through a real JACK server, beside x42's MIDI delay and a plain mido delay. Linux only.

    python -m benchmarks.live

One outside client plays the same frames into all three and listens to all three. livestyle has a
reel to restyle meanwhile; the notes that are timed are drums, which it delays unchanged.
"""

import importlib.util
import os
import pty
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.timing import Comparison, median_seconds
from livestyle.music.tunes import REEL
from tests.support import link_peer
from tests.support.jack import (
    PERIOD,
    RATE,
    Livestyle,
    Player,
    attacks,
    jack_server,
    note,
    tune_messages,
    wait_until,
)

Env = dict[str, str]

BPM, BARS = 126, 6  # a bar is no whole number of periods, which would flatter a backend that rounds to them
DELAY_SECONDS = 240 / BPM
FRAME_MS = 1000 / RATE
X42 = "http://gareus.org/oss/lv2/midifilter#mididelay"
BACKENDS = {"jack": ["--backend", "jack"], "rtmidi": ["--backend", "rtmidi", "--api", "jack"]}
BUSY_THREAD = """
import sys, threading
def work():
    while True:
        [str(number) for number in range(10_000)]
if "livestyle.live.worker" in sys.orig_argv:
    threading.Thread(target=work, daemon=True).start()
"""

_generator = random.Random(0)
MELODY = tune_messages(REEL.melody, BPM, BARS)
DRUMS = [
    message
    for n in range(int(BARS * DELAY_SECONDS * 40))
    for message in note((n + _generator.random() / 2) / 40, 35 + n % 40, 0.01, channel=9)
]


def _ports(env: Env) -> list[str]:
    return subprocess.run(["jack_lsp"], env=os.environ | env, capture_output=True, text=True).stdout.split()


@contextmanager
def _running(env: Env, command: list[str], port: str, **streams: int) -> Iterator[None]:
    quiet = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | env, **quiet | streams) as process:
        try:
            wait_until(lambda: port in _ports(env), port, 10)
            yield
        finally:
            process.terminate()


@contextmanager
def _repeating(job: Callable[[], object]) -> Iterator[None]:
    over = threading.Event()

    def repeat() -> None:
        with suppress(OSError, ConnectionClosed):
            while not over.is_set():
                job()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


@contextmanager
def _idle(env: Env, options: list[str], folder: Path) -> Iterator[None]:
    with Livestyle(env, *options):
        yield


@contextmanager
def _reloading(env: Env, options: list[str], folder: Path) -> Iterator[None]:
    def edit() -> None:
        (folder / "mine.yaml").write_text(f"extends: jig\namount: {random.uniform(0.8, 1.2):.2f}\n")
        time.sleep(0.7)

    edit()
    (folder / "sitecustomize.py").write_text(BUSY_THREAD)
    options = [*options, "--style", str(folder / "mine.yaml")]
    with Livestyle(env, *options, first_on_path=folder) as daemon, _repeating(edit):
        yield
        daemon.notice("reloaded")


@contextmanager
def _watched(env: Env, options: list[str], folder: Path) -> Iterator[None]:
    """The readout on a terminal, and five WebSocket clients, of which one never reads."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "livestyle", "run", *options, "--web", str(port)]
    with ExitStack() as stack:
        stack.callback(os.close, screen)
        stack.callback(os.close, terminal)
        stack.enter_context(_repeating(lambda: os.read(screen, 1 << 16)))
        env = env | {"TERM": "xterm-256color"}
        stack.enter_context(_running(env, command, "livestyle:in", stdin=terminal, stdout=terminal))
        time.sleep(1)
        for number in range(5):
            url = f"ws://127.0.0.1:{port}/events"
            page = stack.enter_context(connect(url, proxy=None, max_queue=1, close_timeout=0))
            if number:
                stack.enter_context(_repeating(page.recv))
        yield


def _errors_ms(heard: list[tuple[int, bytes]], delay_seconds: float) -> list[float]:
    frames = [frame for frame, data in attacks(heard) if data[0] == 0x99]
    played = [round(seconds * RATE) + round(delay_seconds * RATE) for seconds, _ in attacks(DRUMS)]
    return sorted(abs(frame - due) * FRAME_MS for frame, due in zip(frames, played, strict=True))


def _timing(
    env: Env, backend: str, condition: str, peers: dict[str, tuple[str, str]]
) -> Iterator[Comparison]:
    ours = "livestyle:in", "livestyle:out" if backend == "jack" else "livestyle-01:out"
    targets, sources = zip(ours, *peers.values(), strict=True)
    with Player(env, MELODY + DRUMS, targets, sources, seconds=(BARS + 1.2) * DELAY_SECONDS) as player:
        player.finish()
    ours_ms, *theirs = (_errors_ms(player.heard(index), DELAY_SECONDS) for index in range(len(sources)))
    for peer, theirs_ms in zip(peers, theirs, strict=True):
        if (
            peer == "x42 delay" and backend == "jack"
        ):  # a frame is the finest step, and keeps the ratio finite
            worst = (max(errors[-1], FRAME_MS) for errors in (ours_ms, theirs_ms))
            yield Comparison(
                f"jack, {condition}: worst error, or one frame", next(worst), peer, next(worst), "ms"
            )
        elif peer != "x42 delay":
            for name, share in (("median", 0.5), ("99th percentile", 0.99))[backend == "jack" :]:
                at = int(share * len(ours_ms))
                yield Comparison(
                    f"{backend}, {condition}: {name} error", ours_ms[at], peer, theirs_ms[at], "ms"
                )


def _instant(env: Env) -> Iterator[Comparison]:
    """Only notes on the beat are timed, since one off the beat may be held back to suit the style."""
    beats = [message for n in range(4 * BARS) for message in note(n * 60 / BPM, 60 + n % 5 * 2, 0.3)]
    with (
        Livestyle(env, "--delay", 0, "--style", "jazz", "--bpm", BPM),
        Player(env, beats, ["livestyle:in"], ["livestyle:out"], seconds=BARS * DELAY_SECONDS) as player,
    ):
        answers = [frame for frame, _ in attacks(player.finish())]
    played = [round(seconds * RATE) for seconds, _ in attacks(beats)]
    worst = max(min(answer for answer in answers if answer >= frame) - frame for frame in played)
    yield Comparison(
        "jack, instant: slowest answer", worst * FRAME_MS, "two periods", 2 * PERIOD * FRAME_MS, "ms"
    )


def _costs(env: Env, backend: str, folder: Path) -> Iterator[Comparison]:
    starts = []
    for _ in range(3):
        start = time.perf_counter()
        with Livestyle(env, *BACKENDS[backend]):
            starts.append(time.perf_counter() - start)
    floor = median_seconds(
        lambda: subprocess.run([sys.executable, "-c", "import numpy, mido"], check=True), 3
    )
    yield Comparison(f"{backend}: time to ready", statistics.median(starts), "import numpy, mido", floor)

    options = [*BACKENDS[backend], "--style", "jig", "--bpm", BPM, "--record", folder / "take.mid"]
    with Livestyle(env, *options) as daemon:
        processes = psutil.Process(daemon.process.pid), daemon.worker
        with Player(env, MELODY, [daemon.ready["in"]], seconds=BARS * DELAY_SECONDS) as player:
            for process in processes:
                process.cpu_percent()
            player.finish()
            percent = sum(process.cpu_percent() for process in processes)
        yield Comparison(f"{backend}: share of a core while playing", percent, "the budget", 3, "%")
        # JACK maps the server's port buffers into each client, so shared pages are left out.
        private = sum(info.rss - info.shared for info in (p.memory_info() for p in processes))
        yield Comparison(f"{backend}: private memory", private / 1e6, "the budget", 150, "MB")


def _parts(env: Env, folder: Path) -> Iterator[Comparison]:
    """Eight reels at once, each in its own style, with the drums to time."""
    styles = ("jig", "jazz", "pop", "chorale", "blues", "ragtime", "hornpipe", "classical")
    parts = [f"{{in-channels: {number}, style: {style}}}" for number, style in enumerate(styles, 1)]
    (rig := folder / "parts.yaml").write_text(f"accompaniment: keep\nparts: [{', '.join(parts)}]")
    band = [(at, bytes([data[0] | channel, *data[1:]])) for channel in range(8) for at, data in MELODY]
    with Livestyle(env, "--config", rig, "--bpm", BPM) as daemon:
        processes = psutil.Process(daemon.process.pid), daemon.worker
        seconds = (BARS + 1.2) * DELAY_SECONDS
        with Player(env, band + DRUMS, ["livestyle:in"], ["livestyle:out"], seconds=seconds) as player:
            before = sum(sum(process.cpu_times()[:2]) for process in processes)
            heard = player.finish()
            cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    worst_ms = max(_errors_ms(heard, DELAY_SECONDS)[-1], FRAME_MS)
    yield Comparison("jack, eight parts: worst error, or one frame", worst_ms, "one frame", FRAME_MS, "ms")
    percent = 100 * cpu_seconds / (BARS * DELAY_SECONDS)
    yield Comparison("jack, eight parts: share of a core", percent, "the budget", 20, "%")


def _link() -> Iterator[Comparison]:
    if importlib.util.find_spec("link"):
        worst_ms = max(map(abs, link_peer.measure("jack", bars=6)["errors_ms"]))
        what = "jack, Link: worst bar line, through a change of tempo"
        yield Comparison(what, worst_ms, "the budget", 1, "ms")


def compare() -> Iterator[Comparison]:
    if not shutil.which("jackd"):
        print("The live benchmark needs jackd.", file=sys.stderr)
        return
    with jack_server("bench") as server, tempfile.TemporaryDirectory() as name:
        env, folder = server.env | {"LIVESTYLE_PRESETS": str(Path(name, "presets"))}, Path(name)
        for backend in BACKENDS:
            yield from _costs(env, backend, folder)
        yield from _instant(env)
        yield from _parts(env, folder)
        yield from _link()
        with ExitStack() as stack:
            peers = {"mido and sleep": ("plain-in:in", "plain-out:out")}
            command = [sys.executable, "-m", "benchmarks.plain_delay", str(DELAY_SECONDS)]
            stack.enter_context(_running(env, command, "plain-out:out"))
            if shutil.which("jalv") and list(Path("/usr/lib/lv2").glob("midifilter.lv2")):
                controls = ["bpmsrc=0", f"delayBPM={BPM}", "delayBeats=4", "delayRandom=0"]
                command = ["jalv", "-n", "x42", *(word for value in controls for word in ("-c", value)), X42]
                stack.enter_context(_running(env, command, "x42:midiout"))
                peers["x42 delay"] = "x42:midiin", "x42:midiout"
            for backend, condition, daemon in (
                ("jack", "idle", _idle),
                ("jack", "reloading, with a busy thread", _reloading),
                ("jack", "readout and five pages", _watched),
                ("rtmidi", "idle", _idle),
                ("rtmidi", "readout and five pages", _watched),
            ):
                # The drums are what is timed, so they must not take the jig's lilt.
                options = ["--style", "jig", "--bpm", str(BPM), "--accompaniment", "keep"]
                with daemon(env, [*BACKENDS[backend], *options], folder):
                    yield from _timing(env, backend, condition, peers)


if __name__ == "__main__":
    for row in compare():
        print(f"{row.what}: {row.ours:.3g} {row.unit}; {row.peer}: {row.theirs:.3g} {row.unit}", flush=True)
