import errno
import tempfile

import mido
import pytest

from livestyle.engine.events import TakeBar
from livestyle.errors import LivestyleError
from livestyle.files import take as module
from livestyle.files.take import TakeFile
from livestyle.music.meter import Meter


def bar(start, meter=None, quarter_seconds=0.5):
    played = ((start - 0.01, b"\x90\x3c\x50"), (start + 1, b"\x80\x3c\0"))
    return TakeBar(
        start,
        meter or Meter(),
        quarter_seconds,
        played,
        ((start, b"\x90\x3e\x50"), (start + 2, b"\x80\x3e\0")),
    )


def timed(path, track, *kinds):
    file, pulse, found = mido.MidiFile(path), 0, []
    for message in file.tracks[track]:
        pulse += message.time
        if message.type in kinds:
            found.append((round(pulse / file.ticks_per_beat, 2), message))
    return found


def test_tracks_line_up_through_changes_of_meter_and_tempo(tmp_path):
    with TakeFile(tmp_path / "new" / "take.mid") as take:
        take.add([bar(0), bar(4)])
        take.add([bar(8, Meter(6, 8), 0.4)])
    assert [track.name for track in mido.MidiFile(take.path).tracks[1:]] == ["Played", "Restyled"]
    assert [at for at, _ in timed(take.path, 1, "note_on")] == [0, 3.99, 7.99]
    assert [at for at, _ in timed(take.path, 2, "note_on")] == [0, 4, 8]
    assert [(at, m.tempo) for at, m in timed(take.path, 0, "set_tempo")] == [(0, 500_000), (8, 400_000)]
    assert [(at, m.numerator) for at, m in timed(take.path, 0, "time_signature")] == [(0, 4), (8, 6)]


def test_each_save_is_a_whole_file_with_held_notes_ended(tmp_path):
    take = TakeFile(tmp_path / "take.mid")
    take.add([TakeBar(0, Meter(), 0.5, ((1, b"\x90\x3c\x50"),), ())])
    assert take.save() is None
    assert [at for at, _ in timed(take.path, 1, "note_off")] == [4]
    take.add([TakeBar(4, Meter(), 0.5, ((6, b"\x90\x3c\0"),), ())])
    take.save()
    assert [at for at, _ in timed(take.path, 1, "note_on", "note_off")] == [1, 6]


def test_an_earlier_take_is_never_overwritten_and_an_empty_one_is_not_kept(tmp_path):
    (tmp_path / "take.mid").write_bytes(b"earlier")
    with TakeFile(tmp_path / "take.mid") as second, TakeFile(tmp_path) as third, TakeFile(tmp_path):
        second.add([bar(0)])
        third.add([bar(0)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["take-2.mid", "take-3.mid", "take.mid"]
    assert (tmp_path / "take.mid").read_bytes() == b"earlier"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LivestyleError, match=r"cannot record to .*take\.mid"):
        TakeFile(tmp_path / "file" / "take.mid")


def test_a_full_disk_is_reported_once_and_the_take_goes_elsewhere(tmp_path, monkeypatch):
    write_whole = module.write_whole

    def write(path, content, **options):
        if path.parent.name == "full" and path.stat().st_size:
            raise OSError(errno.ENOSPC, "No space left on device")
        write_whole(path, content, **options)

    monkeypatch.setattr(module, "write_whole", write)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with (
        pytest.raises(LivestyleError, match="the take is in"),
        TakeFile(tmp_path / "full" / "take.mid") as take,
    ):
        take.add([bar(0)])
        assert "No space left" in take.save()
        take.add([bar(4)])
        assert take.save() is None
    (spare,) = tmp_path.glob("livestyle-*/take.mid")
    assert len(timed(spare, 2, "note_on")) == 2
