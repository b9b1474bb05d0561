"""No model file may reach a kernel unchecked, and any that passes the checks must be safe to use."""

import numpy as np
import pytest
from click.testing import CliRunner

from livestyle.cli import group
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_preset, save_preset
from livestyle.models.style import StyleModel

DAMAGE = {
    "missing": None,
    "not a number": lambda table: np.full(table.shape, np.nan),
    "too high": lambda table: np.full(table.shape, 2**62),
    "too low": lambda table: np.full(table.shape, -(2**62)),
    "too short": lambda table: table.ravel()[:0],
    "another shape": lambda table: table[None],
}


@pytest.fixture(scope="module")
def arrays():
    return dict(load_preset("japanese").model.arrays)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_every_table_is_checked(arrays, damage):
    for name, table in arrays.items():
        damaged = {other: arrays[other] for other in arrays if other != name}
        if damage:
            damaged[name] = damage(table)
        with pytest.raises(LivestyleError, match=r"^bad\.npz: "):
            getattr(StyleModel(damaged, "bad.npz"), name.split(".")[0])


@pytest.mark.filterwarnings("error")
def test_a_model_that_has_learned_nothing_still_works_in_every_command(arrays, tmp_path):
    hollow = dict(arrays)
    for part in ("mixture", "plain"):
        hollow |= {f"{part}.{name}": arrays[f"{part}.{name}"][:0] for name in ("cells", "counts")}
        hollow |= {f"{part}.{name}": 0 * arrays[f"{part}.{name}"] for name in ("sizes", "starts")}
    hollow |= {
        f"automata.sdfa.{name}": 0 * arrays[f"automata.sdfa.{name}"][:1]
        for name in ("counts", "destinations")
    }
    save_preset("hollow", hollow)
    tune = str(tmp_path / "tune.mid")
    for arguments in (
        ["generate", "hollow", "-o", tune],
        ["detect", tune, "--among", "hollow,jig"],
        ["convert", tune, "--to", "hollow", "-o", str(tmp_path / "elastic.mid")],
        [
            "convert",
            tune,
            "--to",
            "hollow",
            "--from",
            "hollow",
            "--method",
            "m3",
            "-o",
            str(tmp_path / "m3.mid"),
        ],
        ["inspect", "hollow", "-o", str(tmp_path)],
    ):
        result = CliRunner().invoke(group, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
