import runpy
from pathlib import Path

import click
import pytest
from support import folk

from livestyle.files.config.library import bundled_folder
from livestyle.files.formats.midi import melody_score, midi_bytes

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "retrain.py"))


def test_only_training_tunes_that_may_be_shipped_are_read(tmp_path):
    rows = [
        ("rag", "train", "public-domain"),
        ("rag", "train", "CC-BY-NC-SA-4.0"),
        ("rag", "dev", "public-domain"),
        ("waltz", "train", "GPL-3.0"),
    ]
    lines = ["file,style,split,licence"]
    for number, row in enumerate(rows):
        (tmp_path / f"{number}.mid").write_bytes(midi_bytes(melody_score(folk.tune(number))))
        lines.append(",".join([f"{number}.mid", *row]))
    (tmp_path / "index.csv").write_text("\n".join(lines))
    (melody,) = SCRIPT["read_style"](tmp_path, "rag")
    assert melody.pitches.tolist() == folk.tune(0).pitches.tolist()
    with pytest.raises(click.ClickException, match="may be shipped"):
        SCRIPT["read_style"](tmp_path, "waltz")


def test_every_bundled_model_is_retrained_and_credited_and_all_are_small():
    models = list((bundled_folder() / "models").glob("*.npz"))
    assert {model.stem for model in models} == {*SCRIPT["STYLES"], "general"}
    assert sum(model.stat().st_size for model in models) < 10_000_000
    credits = (ROOT / "docs" / "credits.md").read_text(encoding="utf-8")
    assert all(f"`{style}`" in credits for style in SCRIPT["STYLES"])
