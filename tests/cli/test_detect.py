import json

import numpy as np
import pytest
from click.testing import CliRunner

from livestyle.cli.detect import command
from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import Score, melody_score, midi_bytes, note_events
from livestyle.music.tunes import JIG, REEL


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "a.mid").write_bytes(midi_bytes(melody_score(JIG.melody)))
    (tmp_path / "more/b.MID").write_bytes(midi_bytes(melody_score(REEL.melody)))
    return tmp_path


def detect(*words):
    return CliRunner().invoke(command, list(map(str, words)), catch_exceptions=False)


def test_json_names_each_file_and_scores_every_candidate(folder):
    result = detect(folder, "--among", "Jig, reel", "--among", "pop", "--json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["file"], row["style"]) for row in rows] == [
        (str(folder / "a.mid"), "jig"),
        (str(folder / "more/b.MID"), "reel"),
    ]
    assert all(
        list(row["scores"]) == ["jig", "reel", "pop"] and min(row["scores"].values()) > 0 for row in rows
    )


def test_bad_inputs_are_reported_and_the_rest_are_done(folder):
    (folder / "0.mid").write_bytes(b"not music")
    (folder / "empty").mkdir()
    result = detect(folder / "missing.mid", folder / "empty", folder)
    assert result.exit_code == 1
    assert all(name in result.stderr for name in ("missing.mid", "empty", "0.mid"))
    assert result.stdout.startswith(f"{folder / 'a.mid'}: jig 9")
    assert len(result.stdout.splitlines()) == 2


@pytest.mark.parametrize(("among", "named"), [("jig,polka", "polka"), (",", "--among")])
def test_candidates_must_exist(folder, among, named):
    with pytest.raises(LivestyleError, match=named):
        detect(folder, "--among", among)


def test_a_beat_file_gives_a_performance_its_bars(tmp_path):
    def seconds(ticks):
        return 1 + ticks * 0.045 + np.sin(ticks / 30) * 0.2

    melody, random = JIG.melody, np.random.default_rng(0)
    onsets = np.rint((seconds(melody.onset_ticks) + random.normal(0, 0.015, len(melody))) * 960).astype(int)
    rows = [
        (pitch, 80, at, at + 120) for pitch, at in zip(melody.pitches.tolist(), onsets.tolist(), strict=True)
    ]
    (tmp_path / "take.mid").write_bytes(midi_bytes(Score([note_events(rows)])))
    beats = "".join(f"{seconds(beat * 12)},{1 - beat % 2}\n" for beat in range(33))
    (tmp_path / "beats.csv").write_text("seconds,is_downbeat\n" + beats)
    row = json.loads(detect(tmp_path / "take.mid", "--beats", tmp_path / "beats.csv", "--json").stdout)
    assert (row["style"], row["verdict"]) == ("jig", "sure")
