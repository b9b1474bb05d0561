import io
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from livestyle.errors import LivestyleError
from livestyle.files.config import archive
from livestyle.files.config.archive import archive_bytes, load_arrays, save_arrays

ARRAYS = {"a.cells": np.arange(12, dtype=np.int32).reshape(3, 4).T, "b": np.array(0.5), "c": np.zeros((0, 3))}


def same(found, expected):
    return found.keys() == expected.keys() and all(
        found[name].dtype == array.dtype and np.array_equal(found[name], array)
        for name, array in expected.items()
    )


def with_table(path, content, compression=zipfile.ZIP_DEFLATED):
    save_arrays(path, {})
    with zipfile.ZipFile(path, "a", compression) as file:
        file.writestr("table.npy", content)
    return path


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def test_arrays_come_back_also_in_another_process_and_after_the_file_is_gone(path):
    save_arrays(path, ARRAYS)
    found = load_arrays(path)
    with np.load(path) as plain:
        assert same(dict(plain), ARRAYS | {"format": np.array(2, np.int32)})
    path.unlink()
    assert same(found, ARRAYS)
    assert same(pickle.loads(pickle.dumps(found)), ARRAYS)


def test_equal_arrays_give_equal_bytes(monkeypatch):
    before = archive_bytes(ARRAYS)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert archive_bytes({name: array.copy(order="C") for name, array in reversed(ARRAYS.items())}) == before


def test_a_newer_format_asks_for_an_upgrade(path):
    np.savez(path, format=np.array(3))
    with pytest.raises(LivestyleError, match=r"model\.npz: model format 3 is newer"):
        load_arrays(path)


def test_someone_elses_npz_is_no_model(path):
    np.savez(path, x=np.arange(3))
    with pytest.raises(LivestyleError, match="not a livestyle model"):
        load_arrays(path)


def test_no_damaged_byte_goes_unnoticed_or_crashes(path):
    whole = archive_bytes({"table": np.arange(5)})
    flipped = [
        whole[:i] + bytes([whole[i] ^ bits]) + whole[i + 1 :] for i in range(len(whole)) for bits in (1, 255)
    ]
    for content in [*flipped, *(whole[:i] for i in range(0, len(whole), 7))]:
        path.write_bytes(content)
        with suppress(LivestyleError):
            assert all(array.tolist() == [0, 1, 2, 3, 4] for array in load_arrays(path).values())


@pytest.mark.parametrize(
    "content",
    [
        npy(np.array([print], dtype=object)),
        npy(np.zeros(2, "i4,i4")),
        npy(np.zeros(1)).replace(b"(1,), }" + b" " * 11, b"(999999999999,), }"),
        npy(np.zeros(1)).replace(b"(1,)", b"(1,("),
        npy(np.zeros(1)).replace(b"(1,)", b"-" * 9000 + b"1"),
        b"",
    ],
    ids=["pickle", "records", "vast shape", "bad header", "endless header", "empty"],
)
def test_only_plain_tables_are_read(path, content):
    arrays = load_arrays(with_table(path, content))
    with pytest.raises(LivestyleError, match="'table' is damaged"):
        arrays["table"]


def test_a_compression_that_cannot_be_bounded_is_refused(path):
    with pytest.raises(LivestyleError, match="damaged"):
        load_arrays(with_table(path, npy(np.zeros(3)), zipfile.ZIP_BZIP2))["table"]


@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_FILE_BYTES", 100), ("MAX_EXPANDED_BYTES", 5000), ("MAX_TABLES", 1)]
)
def test_limits(path, monkeypatch, limit, size):
    save_arrays(path, {"zeros": np.zeros(1000)})
    monkeypatch.setattr(archive, limit, size)
    with pytest.raises(LivestyleError, match=r"model\.npz.*the limit"):
        load_arrays(path)
