import dataclasses
import errno
import shutil
import unicodedata

import numpy as np
import pytest
from support.systems import posix_only

from livestyle.errors import LivestyleError
from livestyle.files.config import presets
from livestyle.files.config.archive import load_arrays, save_arrays
from livestyle.files.config.library import bundled_folder
from livestyle.files.config.presets import (
    list_presets,
    load_candidates,
    load_preset,
    preset_files,
    save_preset,
)
from livestyle.models.choices import Choices, PaperWeights


@pytest.fixture
def write(user_presets):
    def write(name, text):
        path = user_presets / f"{name}.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def info(name):
    return next(found for found in list_presets() if found.name == name)


def test_every_bundled_preset_loads_whole_and_gives_its_credits():
    for found in list_presets():
        assert found.problem is None
        assert found.description and found.source and found.licence
        assert load_preset(found.name).model.prepare().mixture.components


def test_every_choice_can_be_written(write):
    write(
        "all",
        "extends: classical\nmethod: M3\namount: 1.5\npitch: 50%\nrhythm: 0\ndensity: 2\nmode: Minor\n"
        "scale: Minor Pentatonic\nsub-style: 2\ntonic: b3\nseed: 7\n"
        "swing: 60%\naccents: +10 -5% | 0\narticulation: 0.8\n"
        "weights: {function: 1e-3, pitch: 1, onset: 2, sigma-semitones: 3, sigma_ticks: 4}",
    )
    choices = load_preset("all").choices
    touch = 0.6, ((0.1, -0.05), (0,)), 0.8
    weights = PaperWeights(0.001, 1, 2, 3, 4)
    assert choices == Choices("m3", 1.5, 0.5, 0, 2, "minor", (0, 3, 5, 7, 10), 1, 3, 7, weights, *touch)
    assert all(getattr(choices, f.name) != getattr(Choices(), f.name) for f in dataclasses.fields(Choices))


@pytest.mark.parametrize(
    "scale",
    ["1 2 b3 4# 5", "[1, 2, ♭3, ♯4, 5]", "'1 2 b3 #4 5'", "1,2,3b,b5,5  # five notes", "[0, 2, 3, 6, 7]"],
)
def test_scales_by_degrees_or_semitones(write, scale):
    write("mine", f"extends: jig\nscale: {scale}")
    assert load_preset("mine").choices.scale == (0, 2, 3, 6, 7)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scale: 1 2 3 #4 5", "write a sharp as in 4#"),
        ("tonic: #4", "write a sharp as in 4#"),
        ("scale: dorain", "did you mean dorian?"),
        ("scale: 1 2 9", "not a scale"),
        ("scale: 1", "at least two"),
        ("mode: dorian", "scale: dorian"),
        ("amount: 3", "between 0 and 2"),
        ("ammount: 1", "did you mean amount?"),
        ("sub-style: 99", "has only"),
        ("sub-style: 0", "between 1 and"),
        ("weights: {sigma-ticks: 0}", "between"),
        ("model: x.npz", "cannot stand beside `extends`"),
    ],
)
def test_mistakes_name_the_line(write, line, message):
    write("mine", f"extends: jig\n{line}\n")
    with pytest.raises(LivestyleError, match=rf"mine\.yaml, line 2: .*{message}"):
        load_preset("mine")


def test_a_chain_inherits_and_overrides(write):
    write("no", "extends: classical-minor\namount: 0.5\nscale: blues\nweights: {pitch: 2}")
    write("yes", "extends: no\nscale: auto\nweights: {onset: 3}\nlicense: CC0")
    preset = load_preset("YES")
    assert (preset.name, preset.choices) == (
        "yes",
        Choices(amount=0.5, mode="minor", weights=PaperWeights(pitch=2, onset=3)),
    )
    assert preset.model is load_preset("classical").model
    assert (info("yes").source, info("yes").licence) == (info("classical").source, "CC0")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "extends: b", "b": "blend: [jig, a]"}, "circle: a → b → a"),
        ({"a": "extends: a"}, "this file itself"),
        ({"a": "extends: ./a.yaml"}, "circle"),
        ({"a": "extends: jigg"}, "line 1: extends: there is no style called 'jigg'; did you mean jig?"),
        ({"a": "description: half written"}, "needs `extends"),
        ({"a": "model: gone.npz"}, "line 1: model: there is no file"),
        ({"a": "blend: {jig: 1}"}, "two or more"),
        ({"a": "blend: {jig: 0, reel: 0}"}, "two or more"),
        ({"a" * n: f"extends: {'a' * (n + 1)}" for n in range(1, 40)}, "limit of 32"),
    ],
)
def test_what_cannot_be_built_on(write, files, message):
    for name, text in files.items():
        write(name, text)
    with pytest.raises(LivestyleError, match=message):
        load_preset("a")


def test_a_blend_lies_between_its_styles_by_their_weights(write):
    write("mostly-jig", "blend: {jig: 3, jazz: 1}")
    write("nested", "blend: [jig, half]")
    write("half", "blend:\n- jig: 50%\n- jazz: 50%")
    triplets = {
        name: load_preset(name).model.plain.places[4::12].sum()
        for name in ("jig", "mostly-jig", "nested", "half", "jazz")
    }
    assert triplets["jig"] > triplets["mostly-jig"] > triplets["half"] > triplets["jazz"]
    assert triplets["nested"] == pytest.approx(triplets["mostly-jig"])
    assert info("jig").licence in info("half").licence and info("jazz").licence in info("half").licence


def test_blends_of_blends_are_followed_once_each(write):
    for depth in range(25):
        write(f"b{depth}", f"blend: [b{depth + 1}, b{depth + 1}]")
    write("b25", "extends: jig")
    assert load_preset("b0").model is load_preset("jig").model


def test_bundled_numbers_stay_whatever_the_user_adds(write):
    before = [found.name for found in list_presets()]
    write("aaa", "extends: [")
    write("abc", "extends: jig")
    write("Jig", "extends: jig\namount: 0.5")
    after = list_presets()
    assert [found.name.lower() for found in after] == [*before, "aaa", "abc"]
    assert [found.number for found in after] == list(range(len(after)))
    assert [found.name for found in after if found.problem] == ["aaa"]
    assert load_preset("abc").choices.amount == 0.5


def test_candidates_are_the_trained_styles_that_work(write, user_presets):
    write("derived", "extends: jig")
    write("wanted", "extends: jig\ndetect: yes")
    save_preset("hollow", {"mixture.weights": np.ones(1)})
    errors = []
    names = {preset.name for preset in load_candidates(on_error=errors.append)}
    assert {"jig", "wanted"} <= names
    assert not names & {"derived", "hollow", "classical-minor", "jazz-jig"}
    assert ["hollow.npz" in str(error) for error in errors] == [True]
    assert [preset.name for preset in load_candidates(["Derived", "jig", "JIG"])] == ["derived", "jig"]


def test_a_part_built_later_still_names_its_file(write, user_presets):
    arrays = dict(load_preset("jig").model.arrays)
    arrays["mixture.cells"] = arrays["mixture.cells"] + 10**8
    save_arrays(user_presets / "bad.npz", arrays)
    model = load_preset(write("bad", "model: bad.npz")).model
    with pytest.raises(LivestyleError, match=r"bad\.npz: .*'cells'"):
        model.prepare()


def test_names_and_paths_from_other_systems(tmp_path, user_presets):
    decomposed = unicodedata.normalize("NFD", "Bourrée")
    (user_presets / "models").mkdir()
    shutil.copy(bundled_folder() / "models/jig.npz", user_presets / f"models/{decomposed}.npz")
    (user_presets / f"{decomposed}.YML").write_bytes("Model: models\\Bourrée.npz\r\n".encode("utf-8-sig"))
    assert load_preset("BOURRÉE").name == "Bourrée"


def test_a_preset_finds_its_neighbours_from_anywhere(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: jig\nseed: 3")
    (tmp_path / "top.yaml").write_text("extends: base")
    assert load_preset(str(tmp_path / "top.yaml")).choices.seed == 3


def test_the_files_to_watch_even_while_broken(write):
    top, base = write("top", "extends: base"), write("base", "extends: jig")
    assert preset_files("top") == {
        top,
        base,
        bundled_folder() / "jig.yaml",
        bundled_folder() / "models/jig.npz",
    }
    write("base", "extends: [")
    assert preset_files("top") == {top, base}


def save(version, **options):
    return save_preset("mine", {"version": np.array(version)}, description=str(version), **options)


def stored(name="mine"):
    """The version that the YAML file claims, and the one that its model holds."""
    (model,) = (path for path in preset_files(name) if path.suffix == ".npz")
    return int(info(name).description), int(load_arrays(model)["version"])


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_a_preset_is_replaced_only_on_request(user_presets):
    save(1)
    old = load_preset("mine")
    for name in ("mine", "MINE", "jig"):
        with pytest.raises(LivestyleError, match="--replace"):
            save_preset(name, {})
    assert stored() == (1, 1)
    save(2, replace=True)
    assert stored() == (2, 2)
    assert (old.model.arrays["version"], load_preset("mine").model.arrays["version"]) == (1, 2)
    assert files_in(user_presets) == ["mine.npz", "mine.yaml"]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("writes", range(4))
def test_a_save_that_is_cut_short_leaves_the_old_preset_or_the_new(
    user_presets, monkeypatch, failure, writes
):
    save(1)
    write_whole, allowed = presets.write_whole, iter(range(writes))

    def failing(*arguments, **options):
        assert stored() in ((1, 1), (2, 2))  # as a power cut would leave it
        if next(allowed, None) is None:
            raise failure
        write_whole(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(type(failure)):
        patch.setattr(presets, "write_whole", failing)
        save(2, replace=True)
    assert stored() == ((1, 1) if writes < 2 else (2, 2))
    save(3, replace=True)
    assert stored() == (3, 3)
    assert files_in(user_presets) == ["mine.npz", "mine.yaml"]


def test_a_copy_of_a_preset_keeps_its_model(user_presets):
    shutil.copy(save(1), user_presets / "backup.yaml")
    save(2, replace=True)
    save(3, replace=True)
    assert (stored("backup"), stored()) == ((1, 1), (3, 3))


def test_any_description_survives_saving():
    description = "no: #1 'Flûte' \"x\" [6:8] " * 20 + "\x1b[2J"
    save_preset("no", {}, description=description, source="1e-3", licence="off")
    assert info("no")[2:5] == (description, "1e-3", "off")


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "a,b", "x.yaml", "a\nb", "x" * 300, "end."])
def test_names_that_could_not_be_used_are_refused(name, user_presets):
    with pytest.raises(LivestyleError, match="cannot name a style"):
        save_preset(name, {})
    assert not files_in(user_presets)


@posix_only("symbolic links")
def test_a_linked_preset_finds_its_model_and_a_loop_of_links_breaks_no_other(write, tmp_path, user_presets):
    (user_presets / "mine.yaml").symlink_to(save(1, folder=tmp_path))
    (user_presets / "loop.yaml").symlink_to("loop.yaml")
    write("on-loop", "extends: loop")
    assert stored() == (1, 1)
    assert [found.name for found in list_presets() if found.problem] == ["loop", "on-loop"]
