"""A private JACK server, the daemon and a player, each in a process of its own.

The tests, the benchmark and the soak all use these. They wait for things to happen, never for a time.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

RATE, PERIOD = 48_000, 256
PATIENCE_SECONDS = 60


def wait_until(condition, what="it", seconds=PATIENCE_SECONDS):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"gave up waiting for {what() if callable(what) else what}")
        time.sleep(0.005)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def jack_server(name):
    """Yields the process, whose `env` reaches it. With -S it waits for slow clients, so frames stay exact."""
    name = f"livestyle-{name}-{os.getpid()}"
    env = {"JACK_DEFAULT_SERVER": name, "JACK_NO_START_SERVER": "1", "JACK_NO_AUDIO_RESERVATION": "1"}
    command = f"jackd -n {name} -R -S -t 300 -d dummy -r {RATE} -p {PERIOD}".split()

    def start():
        quiet = {"env": os.environ | env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(command, **quiet)
        wait_until(lambda: server.poll() or subprocess.run(["jack_lsp"], **quiet).returncode == 0, "jackd")
        assert server.poll() is None, f"`{' '.join(command)}` failed"
        return server

    server = start()
    server.env = env
    try:
        yield server
    finally:
        server.terminate()
        if (
            server.wait() != 0
        ):  # a killed server keeps one of JACK's eight places until its name is used again
            server = start()
            server.terminate()
            server.wait()


class _Talker:
    """A process that prints a JSON value a line."""

    def __init__(self, command, env, read=True, **options):
        self.lines = []
        self._errors = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors} | options
        self.process = subprocess.Popen(command, env=os.environ | env, **options)
        self._reader = threading.Thread(target=self._read if read else None, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(json.loads(line))

    @property
    def errors(self):
        self._errors.seek(0)
        return self._errors.read().decode()

    def until(self, condition, seconds=PATIENCE_SECONDS):
        wait_until(lambda: condition() or not self._reader.is_alive(), lambda: self.lines[-10:], seconds)
        result = condition()
        assert result, f"it ended first: {self.errors}"
        return result

    def wait(self):
        status = self.process.wait(PATIENCE_SECONDS)
        self._reader.join(PATIENCE_SECONDS)
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            for file in (self.process.stdin, self.process.stdout, self._errors):
                if file:
                    file.close()


class Livestyle(_Talker):
    """`livestyle run --json`, started and ready."""

    def __init__(self, env, *arguments, ready=True, first_on_path=None, **options):
        command = [sys.executable, "-P", "-m", "livestyle", "run", "--json", *map(str, arguments)]
        if first_on_path:  # a folder with a sitecustomize.py, or a module that hides the real one
            folders = filter(None, [str(first_on_path), os.environ.get("PYTHONPATH")])
            env = env | {"PYTHONPATH": os.pathsep.join(folders)}
        super().__init__(command, env, **options)
        if ready:
            self.ready = self.event("ready")
            (self.worker,) = psutil.Process(self.process.pid).children()

    def events(self, kind):
        return [line for line in self.lines if line["event"] == kind]

    def event(self, kind, wanted=lambda event: True):
        return self.until(lambda: next(filter(wanted, self.events(kind)), None))

    def notice(self, text):
        return self.event("notice", lambda event: text in event["text"])

    def stop(self):
        self.process.terminate()
        return self.wait()


class Heard(NamedTuple):
    frame: int
    data: bytes


class Player(_Talker):
    """Plays (seconds, bytes) into `targets` and listens to `sources`.

    `transport` is (seconds, "start" or "stop" or a frame), and `timebase` is (bpm, numerator, denominator),
    followed by the tempo to state if that is not the true one.
    With `freewheel`, JACK runs as fast as its clients can and no faster, however busy the machine is.
    """

    def __init__(
        self,
        env,
        messages=(),
        targets=(),
        sources=(),
        *,
        seconds=0,
        name="player",
        freewheel=False,
        transport=(),
        timebase=None,
    ):
        super().__init__([sys.executable, "-P", str(Path(__file__).with_name("jack_player.py"))], env)
        job = {
            "name": name,
            "messages": [(round(at * RATE), data.hex()) for at, data in sorted(messages, key=lambda m: m[0])],
            "targets": targets,
            "sources": sources,
            "end_frame": round(seconds * RATE),
            "freewheel": freewheel,
            "transport": [(round(at * RATE), move) for at, move in transport],
            "timebase": timebase,
        }
        self._seconds = seconds
        self.process.stdin.write(json.dumps(job).encode() + b"\n")
        self.process.stdin.flush()
        self.until(lambda: self.lines)

    def heard(self, source=0):
        rows = [line for line in self.lines if isinstance(line, list)]
        return [Heard(frame, bytes.fromhex(data)) for frame, index, data in rows if index == source]

    def finish(self):
        """Wait for the end of the job, and return what was heard."""
        self.until(lambda: "done" in self.lines, PATIENCE_SECONDS + 2 * self._seconds)
        self.stop()
        return self.heard()

    def stop(self):
        self.process.stdin.close()
        return self.wait()


def is_attack(data):
    return data[0] & 0xF0 == 0x90 and data[2] > 0


def attacks(messages):
    return [(time, data) for time, data in messages if is_attack(data)]


def hanging(messages):
    """Notes, as (channel, pitch), and pedals, as (channel, "pedal"), that were left down."""
    down = Counter()
    for _, data in messages:
        if is_attack(data):
            down[data[0] & 0x0F, data[1]] += 1
        elif data[0] & 0xE0 == 0x80:
            down[data[0] & 0x0F, data[1]] = max(down[data[0] & 0x0F, data[1]] - 1, 0)
        elif data[0] & 0xF0 == 0xB0 and data[1] == 64:
            down[data[0] & 0x0F, "pedal"] = data[2] > 0
    return set(+down)


def note(seconds, pitch, length, velocity=80, channel=0):
    return [
        (seconds, bytes([0x90 | channel, pitch, velocity])),
        (seconds + length, bytes([0x80 | channel, pitch, 0])),
    ]


def tune_messages(melody, bpm, bars, start=0.0):
    """The first bars of a melody, played exactly and a little detached."""
    meter = melody.meter
    tick = 60 / bpm / meter.beat_quarters / meter.quarter_ticks
    rows = zip(
        melody.pitches.tolist(), melody.onset_ticks.tolist(), melody.length_ticks.tolist(), strict=True
    )
    notes = [
        (start + onset * tick, pitch, (length - 0.5) * tick)
        for pitch, onset, length in rows
        if onset < bars * meter.bar_ticks
    ]
    return sorted(message for row in notes for message in note(*row))
