"""The decoders, and all of the engine's work for a bar, beside hmmlearn's Viterbi on the same 576 states."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from hmmlearn import _hmmc

from benchmarks.corpus import corpus_folder
from benchmarks.timing import Comparison, median_seconds
from livestyle import Melody, Preset, load_style, read_melodies
from livestyle.engine.engine import Engine
from livestyle.engine.events import BarClosed, Message
from livestyle.engine.offline import play
from livestyle.engine.setup import Setup
from livestyle.files.config.presets import load_candidates, load_general
from livestyle.harmony.tracker import beat_index, hear_song, melody_sounds
from livestyle.models.style import General
from livestyle.music.timeline import quarter_ns_at
from livestyle.restyle import paper
from livestyle.restyle.line import Step, played_notes
from livestyle.restyle.target import Target
from livestyle.restyle.transfer import Source, transfer_for
from livestyle.ui.page.jukebox import performance

STYLES = ("classical", "pop", "reel", "jig", "jazz", "chorale")
PEER = "hmmlearn's Viterbi, 16 notes"
TUNES_A_STYLE = 6
BARS_A_TUNE = 32


def compare() -> Iterator[Comparison]:
    general, presets = load_general(), [load_style(name) for name in STYLES]
    tunes = {name: read_melodies(corpus_folder("dev", name)) for name in STYLES}
    peer_ms = 1e3 * _hmmlearn_seconds(presets[0])

    decodes = list(
        _sixteen_note_bars(
            [*tunes["classical"], *tunes["jazz"], *read_melodies(corpus_folder("train", "classical"))],
            presets,
            general,
        )
    )[:600]
    exact = sum(math.isclose(decode()[0], decode(beam=math.inf)[0], abs_tol=1e-3) for decode in decodes)
    ours_ms = 1e3 * float(np.median([median_seconds(decode, 3) for decode in decodes]))
    what = f"M3 on a bar of 16 notes (the unpruned best score in {exact} of {len(decodes)})"
    yield Comparison(what, ours_ms, PEER, peer_ms, "ms")

    candidates = load_candidates()
    some = [tune for found in tunes.values() for tune in found[:TUNES_A_STYLE]]
    runs = [partial(_bar_seconds, tune, preset, general, candidates) for preset in presets for tune in some]
    # The same bar is the same work each time, so the quicker of two runs leaves out what the machine added.
    bars_ms = 1e3 * np.concatenate([np.minimum(run(), run()) for run in runs])
    for name, share in (("median", 50), ("99th percentile", 99)):
        yield Comparison(
            f"all the engine's work for a bar, {name}", np.percentile(bars_ms, share), PEER, peer_ms, "ms"
        )


def _hmmlearn_seconds(preset: Preset) -> float:
    torus = preset.model.mixture.components[0]
    initial, transition = (
        np.exp(table, dtype=np.float64) for table in (torus.log_initial, torus.log_transition())
    )
    scores = -10 * np.random.default_rng(0).random((16, len(initial)))
    return median_seconds(lambda: _hmmc.viterbi(initial, transition, scores), 51)


def _sixteen_note_bars(
    tunes: list[Melody], presets: list[Preset], general: General
) -> Iterator[Callable[..., tuple[float, list[Step]]]]:
    """Each call scores the edit model and decodes one bar."""
    for number, tune in enumerate(tunes):
        target = Target(presets[number % len(presets)], method="m3")
        heard = hear_song(melody_sounds(tune), tune.meter)
        for bar in tune.bars() if tune.meter.bar_ticks == 48 else ():
            played = played_notes(bar, 48 * bar.number, 48 * bar.number + 48)
            if len(played) == 16:
                hearing = Source.of(general, None).hearing(
                    heard[beat_index(played[-1].tick, tune.meter)].tonality
                )
                found = transfer_for(general.mixture, False, hearing.component, target.preset, "m3")
                yield partial(
                    paper.decode, played, [], 48 * bar.number, bar.meter.places(0), hearing, found, target
                )


def _bar_seconds(tune: Melody, preset: Preset, general: General, candidates: list[Preset]) -> list[float]:
    """From each bar's close to the next, live: receive, quantise, key, detect, decode, schedule."""
    quarter_ns, last_quarters = quarter_ns_at(120, tune.meter), BARS_A_TUNE * tune.meter.bar_quarters
    lead_in = [(0.0, bytes([0x90, 60, 80])), (0.1, bytes([0x90, 60, 0]))] if tune.onset_ticks[0] else []
    messages = [
        Message(round(at * quarter_ns), data)
        for at, data in lead_in + performance(tune)
        if at < last_quarters
    ]
    engine = Engine(Setup(meter=tune.meter), [preset], general, candidates=candidates)
    closes = [time.perf_counter() for outcome in play(engine, messages) if isinstance(outcome, BarClosed)]
    return [later - earlier for earlier, later in pairwise(closes[:-2])]  # `finish` reports its bars at once
