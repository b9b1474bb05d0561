from dataclasses import replace

import numpy as np
import pytest
from support import folk

from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_general, load_preset
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.training import style
from livestyle.training.style import train_style


def notes(pitches, onset_ticks):
    return Melody(
        np.array(pitches, np.int64), np.array(onset_ticks, np.int64), np.full(len(pitches), 6), Meter()
    )


def test_training_reports_its_progress_and_what_it_left_out_and_prints_nothing(capfd):
    melodies, shares = [*folk.tunes(6), folk.tune(2), notes([60], [0])], []
    training = train_style(iter(melodies), load_general(), progress=lambda doing, share: shares.append(share))
    assert (len(training.melodies), training.duplicates, training.held_out_melodies) == (6, {6: 2}, 1)
    assert len(shares) > 2 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "melodies",
    [
        [notes([0, 127], [0, 1])],
        [notes([60] * 9, range(0, 900, 100))],
        [replace(folk.tune(0), metrical=False)],
        [folk.tune(0, meter=Meter(5, 4)), replace(folk.tune(1), metrical=False)],
    ],
    ids=["two notes", "only restarts", "a free take", "mixed"],
)
def test_the_slightest_melodies_give_a_whole_model(melodies):
    model = train_style(
        melodies, load_general(), base=load_preset("jig").model if len(melodies) > 1 else None
    ).model
    assert np.isfinite(model.mixture.components[0].log_transition()).all()
    assert np.isfinite(model.edits.between(0, 0).log_ratios(range(12))).all()


@pytest.mark.parametrize("melodies", [[], [notes([], [])], [notes([60], [0])]])
def test_no_melody_is_an_error(melodies):
    with pytest.raises(LivestyleError, match="nothing to learn"):
        train_style(melodies, load_general())


def test_an_error_on_the_other_thread_reaches_the_caller(monkeypatch):
    def fail(*arguments, **options):
        raise LivestyleError("no automata")

    monkeypatch.setattr(style, "learn_automata", fail)
    with pytest.raises(LivestyleError, match="no automata"):
        train_style(folk.tunes(1), load_general())
