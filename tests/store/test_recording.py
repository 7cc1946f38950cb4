import io
import os
import shutil
import time
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, message_factory
from mcap.reader import make_reader

import halocline
from halocline.errors import InputError
from halocline.events import Fault, Platform, Recall
from halocline.store import recording
from halocline.store.recording import Recorder
from live import START, encounter

SAMPLES = Path(__file__).parent / "samples"


def library_reads(path):
    with path.open("rb") as file:
        return list(make_reader(file, validate_crcs=True).iter_messages(log_time_order=False))


def times(folder):
    events = (event for path in sorted(folder.glob("*.mcap")) for event in recording.read(path))
    return [event.time - START for event in events if not isinstance(event, Fault)]


def test_any_mcap_reader_decodes_a_file_by_its_own_schema_while_it_is_still_being_written(tmp_path):
    recorder = Recorder(tmp_path, {})
    recorder.write(encounter(2))
    recorder.write(encounter(1, first=2))
    (path,) = tmp_path.iterdir()
    schema, channel, message = library_reads(path)[-1]
    kind = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(schema.data).file)[schema.name]
    event = kind.FromString(message.data)
    assert (channel.topic, event.time, event.scan.observations[1].bearing_deg) == ("/scan", START + 2, 200)
    recorder.close()


def test_files_rotate_and_each_describes_the_platforms_again(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "ROTATE_BYTES", 10_000)
    recorder = Recorder(tmp_path, {})
    recorder.write([Platform(time=START - 1, platform="alpha", elements_m=((1.0, 0.0, 0.0), (0.0, 1.0, 0.0)))])
    for scan in encounter(100):
        recorder.write([scan])
    recorder.close()
    ((_, files),) = recording.runs(tmp_path)
    assert len(files) > 2
    assert all(isinstance(next(recording.read(path)), Platform) for path in files)
    assert [each for each in times(tmp_path) if each >= 0] == list(range(100))


@pytest.mark.parametrize("lost", [1, 30, 51, 60, 150, 240])
def test_a_file_cut_in_a_write_gives_its_whole_events_and_is_mended_at_the_next_start(tmp_path, lost):
    recorder = Recorder(tmp_path, {})
    recorder.write(encounter(10))
    recorder.close()
    (path,) = tmp_path.iterdir()
    os.truncate(path, path.stat().st_size - lost)
    assert times(tmp_path) in (list(range(count)) for count in (8, 9, 10))
    whole = times(tmp_path)
    Recorder(tmp_path, {})
    assert sum(channel.topic == "/scan" for _, channel, _ in library_reads(path)) == len(whole)


@pytest.mark.parametrize("block", [0, 1, 5], ids=["head", "schema", "middle"])
def test_a_zeroed_block_costs_only_its_events_and_the_file_is_kept(tmp_path, block):
    recorder = Recorder(tmp_path, {"config": "{}", "first_number": "1"})
    recorder.write(encounter(150))
    recorder.close()
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    path.write_bytes(damaged := whole[: 4096 * block] + bytes(4096) + whole[4096 * (block + 1) :])
    scans = [message.data for _, _, message in make_reader(io.BytesIO(whole)).iter_messages(log_time_order=False)]
    intact = [second for second, data in enumerate(scans) if data in damaged]
    assert list(halocline.replay(tmp_path))[-1]["time"] >= "2026-06-01T12:02:28Z"

    assert len(Recorder(tmp_path, {}).damage) == 1
    assert path.with_name(f"{path.name}.damaged-1").read_bytes() == damaged
    assert set(times(tmp_path)) <= set(intact)
    assert len(times(tmp_path)) >= len(intact) - 2  # one on either side of the hole
    assert {channel.topic for _, channel, _ in library_reads(path)} == {"/scan", "/fault"}
    assert not Recorder(tmp_path, {}).damage


def test_a_zeroed_block_within_one_long_event_is_found(tmp_path):
    recorder = Recorder(tmp_path, {})
    recorder.write([Recall(time=START, events=encounter(200)), *encounter(3)])
    recorder.close()
    (path,) = tmp_path.iterdir()
    with path.open("r+b") as file:
        file.seek(5 * 4096)
        file.write(bytes(4096))
    assert Recorder(tmp_path, {}).damage
    assert times(tmp_path) == [0, 1, 2]


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_file_opens_wherever_a_kill_falls_in_a_write(tmp_path, writes):
    class Killed(io.FileIO):
        def write(self, data):
            self.left -= 1
            if self.left == 0:
                super().write(data[: len(data) // 2] if len(data) > 100 else b"")
                raise SystemExit
            return super().write(data)

    recorder = Recorder(tmp_path, {})
    recorder.write(encounter(3))
    recorder.close()
    (path,) = tmp_path.iterdir()
    with Killed(path, "r+") as recorder._file:
        recorder._file.left, recorder._end = writes, path.stat().st_size - len(recording._TRAILER)
        with pytest.raises(SystemExit):
            recorder.write(encounter(50, first=3))
    assert len(library_reads(path)) == 3


def test_recording_stops_short_of_a_full_disk_and_resumes_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "RETRY_S", 0)
    recorder = Recorder(tmp_path, {})
    recorder.write(encounter(1))
    with monkeypatch.context() as patch:
        patch.setattr(recording, "RESERVE_BYTES", shutil.disk_usage(tmp_path).total + 1)
        recorder.write(encounter(1, first=1))
        assert "is free" in recorder.error
    recorder.write(encounter(1, first=2))
    recorder.close()
    assert (recorder.error, times(tmp_path)) == (None, [0, 2])


def test_retention_deletes_only_its_own_old_files(tmp_path):
    for _ in range(3):
        recorder = Recorder(tmp_path, {})
        recorder.write(encounter(1))
        recorder.close()
    (tmp_path / "mine.mcap").write_text("")
    oldest, *rest = sorted(tmp_path.iterdir())
    for path in (oldest, rest[-1]):
        os.utime(path, (0, 0))
    recorder.prune(time.time() - 86400)
    assert sorted(tmp_path.iterdir()) == rest


def test_a_later_format_and_a_foreign_file_are_refused(tmp_path):
    recorder = Recorder(tmp_path / "later", {"version": "3"})
    recorder.write(encounter(1))
    recorder.close()
    (tmp_path / "other.mcap").write_text("not a recording at all")
    with pytest.raises(InputError, match="has format 3"):
        next(halocline.replay(tmp_path / "later"))
    with pytest.raises(InputError, match="MCAP"):
        next(halocline.replay(tmp_path / "other.mcap"))


def test_a_recording_of_format_1_still_replays():
    last = list(halocline.replay(SAMPLES / "v1.mcap"))[-1]
    assert last["time"] == "2026-06-01T12:00:39Z"
    assert [(each["bearing_deg"], each["label"]) for each in last["contacts"]] == [(40, "surface"), (200, "underwater")]


def test_a_recording_of_format_2_replays_with_the_contacts_that_it_recalled():
    first = next(picture for picture in halocline.replay(SAMPLES / "v2.mcap") if picture["contacts"])
    assert first["time"] == "2026-06-01T12:00:20Z"
    assert [(each["id"], each["label"]) for each in first["contacts"]] == [
        ("alpha-1", "surface"),
        ("alpha-2", "underwater"),
    ]


def test_a_file_that_the_user_renamed_is_neither_in_the_way_nor_deleted(tmp_path):
    kept = [tmp_path / name for name in ("halocline-000000-the-auv.mcap", "halocline-2026.mcap")]
    for path in kept:
        shutil.copy(SAMPLES / "v1.mcap", path)
    recorder = Recorder(tmp_path, {})
    recorder.write(encounter(1))
    recorder.prune(time.time() + 1e6)
    recorder.close()
    assert recorder.error is None
    assert all(path.exists() for path in kept)
