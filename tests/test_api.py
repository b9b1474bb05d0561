import itertools
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mido
import pytest

import livestyle
from livestyle.music.tunes import TUNES

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL))
    exec(examples, {})
    functions = [name for name in livestyle.__all__ if name.islower()]
    assert [name for name in functions if f"livestyle.{name}(" not in examples] == []


def test_importing_the_package_does_not_load_numpy():
    subprocess.run(
        [sys.executable, "-c", "import livestyle, sys; sys.exit('numpy' in sys.modules)"], check=True
    )


@pytest.mark.parametrize("tune", TUNES.values(), ids=TUNES)
def test_amount_zero_gives_the_melody_back(tune):
    same = livestyle.restyle_melody(tune.melody, "jazz", amount=0)
    for column in ("pitches", "onset_ticks", "length_ticks"):
        assert getattr(same, column).tolist() == getattr(tune.melody, column).tolist()


def test_an_endless_stream_is_answered_as_it_comes():
    def playing():
        for pitch in itertools.cycle([60, 62, 64, 65, 67]):
            yield mido.Message("note_on", note=pitch)
            yield mido.Message("note_off", note=pitch, time=0.5)

    answer = list(itertools.islice(livestyle.restyle_messages(playing(), "reel"), 60))
    assert sum(message.time for message in answer) < 20
    assert {message.type for message in answer} <= {"note_on", "note_off"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"amount": 3}, "amount is 3"),
        ({"method": "m4"}, "m4"),
        ({"key": "H"}, "not a key"),
        ({"bpm": 0}, "bpm"),
        ({"seed": 1.5}, "seed is 1.5"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(livestyle.LivestyleError, match=cause):
        livestyle.restyle_melody(livestyle.make_melody([(60, 1)]), "jig", **options)


@pytest.mark.parametrize(
    ("notes", "cause"), [([], "one note"), ([(128, 1)], "pitch 128"), ([(60, 0)], "length 0")]
)
def test_a_bad_note_is_named(notes, cause):
    with pytest.raises(livestyle.LivestyleError, match=cause):
        livestyle.make_melody(notes)


def test_a_melody_transposed_off_the_keyboard_is_refused():
    melody = TUNES["jig"].melody
    with pytest.raises(livestyle.LivestyleError, match="from 0 to 127"):
        livestyle.restyle_melody(replace(melody, pitches=melody.pitches + 70), "jig")


def test_a_candidate_counts_once():
    melody = TUNES["jig"].melody
    once = livestyle.detect_style(melody, ["jig", "reel"])
    assert livestyle.detect_style(melody, ["jig", "jig", "reel"]) == once
    assert list(livestyle.detect_style(melody, "jig").scores) == ["jig"]
    with pytest.raises(livestyle.LivestyleError, match="called jig"):
        livestyle.detect_style(melody, ["jig", replace(livestyle.load_style("reel"), name="jig")])


def test_a_blend_is_not_saved_as_an_empty_model(tmp_path):
    with pytest.raises(livestyle.LivestyleError, match="is a blend"):
        livestyle.save_style(livestyle.load_style("jazz-jig"), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_bar_of_no_whole_number_of_ticks_keeps_its_grid():
    melody = livestyle.make_melody([(60, 1), (62, 1)] * 8, "7/32")
    same = livestyle.restyle_melody(melody, "jig", amount=0)
    assert same.onset_ticks.tolist() == melody.onset_ticks.tolist()


def test_a_stream_takes_a_delay_and_may_lose_its_accompaniment():
    played = [mido.Message("note_on", note=pitch) for pitch in (43, 47, 72)]
    played += [mido.Message("note_off", note=pitch, time=1.0 * (pitch == 43)) for pitch in (43, 47, 72)]
    answer = list(livestyle.restyle_messages(played, "jig", amount=0, delay="1beat", accompaniment="drop"))
    assert [(m.note, m.time) for m in answer if m.type == "note_on" and m.velocity] == [(72, 0.5)]


def test_a_melody_takes_a_delay():
    melody = livestyle.make_melody([(pitch, 1) for pitch in (64, 64, 65, 67, 67, 65, 64, 62)])
    soon, late = (livestyle.restyle_melody(melody, "jig", delay=delay) for delay in ("0", "1bar"))
    assert soon.pitches.tolist() != late.pitches.tolist()
