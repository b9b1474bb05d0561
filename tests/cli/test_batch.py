import os
import signal
import subprocess
import sys

import pytest
from support import batch_jobs

from livestyle.cli import batch
from livestyle.cli.batch import Batch
from livestyle.errors import LivestyleError


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(batch, "_WORTH_SECONDS", 0)
    monkeypatch.setattr(batch, "_cores", lambda: 2)


def test_a_small_batch_starts_no_workers():
    job = Batch(batch_jobs.process_id, range(5))
    assert list(job) == [(item, os.getpid()) for item in range(5)]
    job.exit_if_failed()


@pytest.mark.parametrize("method", sorted({batch._START_METHOD, "spawn"}))
def test_workers_keep_the_order_and_go_past_bad_items(eager, monkeypatch, method):
    monkeypatch.setattr(batch, "_START_METHOD", method)
    errors = []
    job = Batch(batch_jobs.process_id, range(20), errors.append)
    done = dict(iter(job))
    assert list(done) == [item for item in range(20) if item not in (7, 17)]
    assert done[19] != os.getpid()
    assert list(map(str, errors)) == ["7 is bad", "17 is bad"]
    with pytest.raises(SystemExit, match="1"):
        job.exit_if_failed()


def test_a_killed_worker_is_an_error_and_not_a_hang(eager):
    with pytest.raises(LivestyleError, match="killed"):
        list(Batch(batch_jobs.die, range(5)))


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_stopping_leaves_no_worker_and_no_traceback(stop):
    script = (
        "from livestyle.cli import batch; from support.batch_jobs import stall\n"
        "batch._cores, batch._WORTH_SECONDS = lambda: 2, 0\n"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: list(batch.Batch(stall, range(9)))\n"
        "except KeyboardInterrupt: pass"
    )
    path = os.pathsep.join(sys.path)
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
    ) as process:
        assert process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
        # The workers share these pipes, so this returns only when all have gone.
        assert process.communicate(timeout=20)[1] == b""
