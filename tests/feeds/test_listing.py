import os
import shutil
from pathlib import Path

import pytest

from feeds.making import NOON, configure, noise, only, record, written
from halocline.events import Sound
from halocline.feeds.audio.folder import PATIENCE, GrowingFolder
from halocline.feeds.listing import NAMES_PER_LOOK, Listing
from halocline.feeds.packet_inbox import Inbox


def test_files_that_come_and_go_at_any_depth_are_told_once(tmp_path):
    listing = Listing(tmp_path)
    (tmp_path / "day/hour").mkdir(parents=True)
    paths = [tmp_path / "day/hour/2.wav", tmp_path / "day/hour/10.wav"]
    for path in [*paths, tmp_path / ".hidden.wav"]:
        path.touch()
    assert [listing.changes(), listing.changes()] == [(paths, []), ([], [])]
    shutil.rmtree(tmp_path / "day")
    added, removed = listing.changes()
    assert (added, set(removed)) == ([], set(paths))


def test_a_file_is_found_where_the_folders_date_does_not_change(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.feeds.listing.NAMES_PER_LOOK", 4)
    listing = Listing(tmp_path)
    dates = tmp_path.stat()
    listing.changes()
    listing.changes()
    (tmp_path / "new.wav").touch()
    os.utime(tmp_path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert [path for _ in range(6) for path in listing.changes()[0]] == [tmp_path / "new.wav"]


@pytest.mark.parametrize("kind", ["sound", "sound with no times", "packets"])
def test_an_idle_look_does_not_touch_each_file(tmp_path, monkeypatch, kind):
    first = record(tmp_path / "audio", "first.wav", noise(1))
    for index in range(2 * NAMES_PER_LOOK):
        names = {"sound": f"{written(NOON - index)}.wav", "packets": f"{index}.sbd"}
        first.with_name(names.get(kind, f"{index}.wav")).hardlink_to(first)
    folder = GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0])
    look = Inbox(first.parent).look if kind == "packets" else lambda: folder.look(NOON)
    assert [event for _ in range(PATIENCE + 2) for event in look()]
    touched = []
    monkeypatch.setattr(Path, "stat", lambda path, **options: touched.append(path) or os.stat(path, **options))  # noqa: PTH116
    assert not list(look())
    assert len(touched) < 110
    record(first.parent, NOON + 1, noise(1))
    assert kind == "packets" or only(Sound, look())[-1].time == NOON + 1
