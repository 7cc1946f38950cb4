import json
import os
import shutil
import socket
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile

import craft
import halocline
from halocline.cli.replay import command as replay
from halocline.cluster import chunks
from halocline.cluster.archive import Archive
from halocline.config import load
from halocline.errors import InputError
from halocline.events import Audio, Gap
from halocline.feeds.audio.catalogue import catalogue
from halocline.feeds.recorded import recorded
from halocline.report.write import write_report
from halocline.runtime.pipeline import Pipeline
from halocline.simulator import folder
from halocline.simulator.scenarios import scenario

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=loopback
    ) as started:
        yield started


@pytest.fixture(scope="module")
def mission(tmp_path_factory):
    drawn = scenario("two-platforms", 501, duration_s=30)
    drawn = replace(drawn, reception=replace(drawn.reception, history_s=200))
    config = folder.write(drawn, tmp_path_factory.mktemp("missions") / "pair")
    replay([config], config.with_name("one.jsonl"))
    return config


def story(path):
    pictures = map(json.loads, path.read_text().splitlines())
    return [[(c["id"], c["time"], c["label"], c.get("same_as")) for c in each["contacts"]] for each in pictures]


def test_a_cluster_tells_the_same_story_and_leaves_nothing_behind(cluster, mission, tmp_path):
    (twin := mission.with_name("twin.toml")).write_text(mission.read_text().rpartition("[[platform]]")[0])
    replay([mission, twin], tmp_path / "out", dask=cluster.scheduler_address, slice_s=15)
    assert story(tmp_path / "out/mission.jsonl") == story(mission.with_name("one.jsonl"))
    assert any(same_as for *_, same_as in story(tmp_path / "out/mission.jsonl")[-1])
    assert {name[:5] for name, *_ in story(tmp_path / "out/twin.jsonl")[-1]} == {"alpha"}
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_python_tells_the_same_story_on_a_cluster(cluster, mission, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    halocline.write(halocline.replay_on_cluster(mission, cluster.scheduler_address), "out.jsonl")
    assert list(tmp_path.iterdir()) == [tmp_path / "out.jsonl"]
    assert story(tmp_path / "out.jsonl") == story(mission.with_name("one.jsonl"))


def test_a_report_has_the_same_passages_on_a_cluster(cluster, mission, tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.report.write.write_page", lambda *_: None)
    monkeypatch.setattr("halocline.report.exhibits.MOST", 0)
    report = write_report(mission, tmp_path, dask=cluster.scheduler_address)
    held = {(name, label) for name, _, label, _ in story(mission.with_name("one.jsonl"))[-1] if label != "uncertain"}
    assert held
    assert held <= {(name, row["label"]) for row in report.passages for name in row["contacts"]}


def test_a_killed_worker_and_an_interruption_change_nothing(cluster, mission, tmp_path, capsys):
    def trouble(share):
        if share > 0.5:
            raise KeyboardInterrupt
        if share < 0.3:
            with distributed.Client(cluster) as client:
                os.kill(min(client.run(os.getpid).values()), 9)

    archive = Archive([load(mission)], tmp_path / "out.jsonl.slices", partial(chunks.cut, chunk_s=15))
    with pytest.raises(KeyboardInterrupt):
        archive.process(cluster.scheduler_address, trouble)
    replay([mission], tmp_path / "out.jsonl", dask=cluster.scheduler_address, slice_s=15)
    assert "4 slices, 3 from an earlier run" in capsys.readouterr().err
    assert story(tmp_path / "out.jsonl") == story(mission.with_name("one.jsonl"))


def test_an_absent_scheduler_is_named(mission, tmp_path, monkeypatch):
    monkeypatch.setattr("halocline.cluster.dask.CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            replay([mission], tmp_path / "out", dask=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def recorder(tmp_path):
    """Files of 100 s whose names drift, then overlap, then leave a long gap."""
    rng = np.random.default_rng(0)
    for time in "120000", "120141", "120322", "120503", "120630", "130000":
        soundfile.write(tmp_path / f"20260601T{time}Z.wav", rng.uniform(-1, 1, 100_500), 1000)
    (tmp_path / "mission.toml").write_text('[[platform]]\nid = "alpha"\naudio = "."\n')
    return load(tmp_path)


def test_slices_hold_the_very_samples_of_one_process(recorder):
    whole = {e.received: e.samples for e in recorded(recorder) if isinstance(e, Audio)}
    cut = chunks.cut(recorder, recorder.platforms[0], 70)
    parts = {
        e.received: e.samples
        for part in cut
        for e in chunks.events(part, [(part.start - chunks.LEAD_S, part.end)])
        if isinstance(e, Audio) and part.start < e.received <= part.end
    }
    (gap,) = chunks.gaps(recorder.platforms[0], catalogue(recorder.platforms[0])[0])
    assert [gap] == [e for e in recorded(recorder) if isinstance(e, Gap)]
    assert len(cut) < 12
    assert list(parts) == list(whole)
    assert all(np.array_equal(parts[time], whole[time]) for time in whole)


def test_a_slice_of_other_sound_or_other_models_is_never_taken(recorder, tmp_path):
    part, code = chunks.cut(recorder, recorder.platforms[0], 70)[0], chunks.fingerprint(recorder)
    name = part.name(code)
    assert part.name("other") != name == part.name(code)
    os.utime(part.paths[0], (1, 1))
    assert part.name(code) != name
    with pytest.raises(InputError, match="other models"):
        chunks.process(part, "other")
    Path.unlink(part.paths[0])
    with pytest.raises(InputError, match="same path"):
        chunks.process(part, code)


def test_a_slice_holds_no_name_that_could_outlast_its_craft(tmp_path):
    sound = craft.sound(craft.auv(), 12, np.random.default_rng(0))
    soundfile.write(tmp_path / "REC_20260601T120000Z.wav", sound, 8000)
    (tmp_path / "craft.json").write_text(craft.library(ours=craft.auv()).model_dump_json())
    (tmp_path / "mission.toml").write_text('library = "craft.json"\n[[platform]]\nid = "a"\naudio = "*.wav"')
    config = load(tmp_path)
    (part,) = chunks.navigated(chunks.cut(config, config.platforms[0], 60))
    (tmp_path / "slice").write_bytes(chunks.process(part, chunks.fingerprint(config)))
    scans = chunks.read(tmp_path / "slice").scans
    assert not any(each.known_as for scan in scans for each in scan.observations)
    assert Pipeline(config).step(scans).scans[-1][1][0]["known_as"] == "ours"


def test_a_change_of_code_within_one_version_changes_the_fingerprint(recorder, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks.halocline, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / "tracker.py").write_text("GATE = 3")
    before = chunks.fingerprint(recorder)
    (tmp_path / "tracker.py").write_text("GATE = 4")
    assert chunks.fingerprint(recorder) != before


def test_another_command_that_ends_and_removes_the_folder_does_no_harm(cluster, tmp_path):
    (tmp_path / "mission.toml").write_text('[[platform]]\nid = "alpha"\naudio = "."\n')
    soundfile.write(tmp_path / "20260601T120000Z.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 80_000), 4000)
    shares = []

    def tidy(share):
        shares.append(share)
        shutil.rmtree(tmp_path / "slices")

    archive = Archive([load(tmp_path)], tmp_path / "slices", partial(chunks.cut, chunk_s=10))
    archive.process(cluster.scheduler_address, tidy)
    assert shares == [0.5, 1]
