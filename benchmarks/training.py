"""EM beside hmmlearn, and how the whole `train` command grows with the data."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from hmmlearn import _hmmc

from benchmarks.corpus import corpus_folder
from benchmarks.timing import Comparison, median_seconds
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.training import em
from livestyle.training.corpus import Corpus
from livestyle.training.stages import TORUS_PRIOR_NOTES, Stages

BARS = 37_000  # with 3 × 3 components and 12 keys: the paper's largest setting
STATES = 108


def compare() -> Iterator[Comparison]:
    yield _em_iteration()
    files = find_scores([corpus_folder("train", "pop")])
    (tenth_seconds, tenth_bytes), (seconds, peak_bytes) = _train(files[::10]), _train(files)
    yield Comparison("train all of pop", seconds, "a tenth of it, times ten", 10 * tenth_seconds)
    yield Comparison("its peak memory", peak_bytes / 1e6, "a tenth of it, times ten", tenth_bytes / 1e5, "MB")


def _em_iteration() -> Comparison:
    files = find_scores(corpus_folder("train", style) for style in ("pop", "classical"))
    corpus = Corpus.of([melody for file in files for melody in read_melodies(file)])
    stages = Stages(corpus, np.arange(np.searchsorted(corpus.tune_edges, BARS)), seed=0)
    start = stages.start(3, 3)
    iterations = em.iterate(stages.sample, start, em.Prior(start.emissions, TORUS_PRIOR_NOTES))
    next(iterations)

    # hmmlearn's quicker, scaled kernels. It is given the bars' likelihoods, and does no M step.
    random = np.random.default_rng(0)
    initial, transition = np.full(STATES, 1 / STATES), random.dirichlet(np.ones(STATES), STATES)
    tunes = np.split(random.random((BARS, STATES)), corpus.tune_edges[corpus.tune_edges < BARS][1:])

    def hmmlearn() -> None:
        for bars in tunes:
            _, forward, scales = _hmmc.forward_scaling(initial, transition, bars)
            backward = _hmmc.backward_scaling(initial, transition, bars, scales)
            _hmmc.compute_scaling_xi_sum(forward, transition, backward, bars)

    return Comparison(
        "one EM iteration, 37,000 bars, 9 components × 12 keys",
        median_seconds(lambda: next(iterations)),
        "hmmlearn's forward, backward and transition sums",
        median_seconds(hmmlearn, 3),
    )


def _train(files: list[Path]) -> tuple[float, int]:
    """Seconds, and the main process's peak memory in bytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "livestyle",
            "train",
            *map(str, files),
            "--name",
            "pop",
            "-o",
            folder,
        ]
        start, peak_bytes = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, "livestyle train")
        return time.perf_counter() - start, peak_bytes
