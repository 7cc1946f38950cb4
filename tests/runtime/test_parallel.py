"""More cores change no result."""

import time
from contextlib import closing
from dataclasses import replace

import pytest
import soundfile

import halocline
from halocline.config import Config
from halocline.engine.frontend import FrontEnd
from halocline.events import Display, Fault, Reset, Scan
from halocline.runtime import parallel_replay
from halocline.runtime.parallel_front_end import ParallelFrontEnd
from halocline.runtime.pipeline import load_classifier
from halocline.runtime.processes import Process
from live import ELEMENTS_M, RATE_HZ, ship

BURSTS_S = {"alpha": (0, 32), "bravo": (2, 34)}


@pytest.fixture(scope="module")
def mission(tmp_path_factory):
    """An array and one hydrophone, each of which records for 8.5 s in 32."""
    folder = tmp_path_factory.mktemp("mission")
    for name, starts in BURSTS_S.items():
        for start in starts:
            samples = ship(start, 9, bearing_deg=70 + 3 * start)[-1].samples[: -RATE_HZ // 2]
            path = folder / f"{name}_20260601T1200{start:02}Z.wav"
            soundfile.write(path, samples if name == "alpha" else samples[:, 0], RATE_HZ)
    position = {"lat": 48.4, "lon": -125.1, "heading_deg": 20}
    alpha, bravo = ({"id": name, "audio": f"{folder}/{name}*", "position": position} for name in BURSTS_S)
    config = {"device": "cpu", "platform": [alpha | {"elements_m": ELEMENTS_M}, bravo]}
    return config, outcome(config, 1)


def outcome(config, workers):
    played = list(parallel_replay.play(config, workers=workers))
    gaps = {(gap.platform, gap.time, gap.duration_s) for each in played for gap in each.gaps}
    return [picture for each in played for picture in each.pictures], gaps


@pytest.mark.parametrize(("worth_s", "processes"), [(0.01, 1), (100, 0)], ids=["by stretches", "too little work"])
def test_a_replay_on_two_cores_gives_the_pictures_of_one(mission, monkeypatch, worth_s, processes):
    config, alone = mission
    started = []
    monkeypatch.setattr(parallel_replay, "PROCESS_WORTH_S", worth_s)
    monkeypatch.setattr(parallel_replay, "Process", lambda *given: started.append(Process(*given)) or started[-1])
    monkeypatch.setattr("halocline.runtime.pipeline.BATCH_WEIGHT", 1 << 19)
    assert outcome(config, 2) == alone
    assert [each.closed for each in started] == [True] * processes
    assert alone[0][-1]["contacts"]


def test_no_workers_at_all_is_refused(mission):
    with pytest.raises(halocline.InputError, match="one worker or more"):
        next(halocline.replay(mission[0], workers=0))


def test_platforms_are_heard_side_by_side_and_outlive_their_worker():
    config = Config(device="cpu", service={"workers": 2})
    classifier = load_classifier(config)

    def both(first, seconds):
        return [replace(each, platform=name) for each in ship(first, seconds) for name in BURSTS_S]

    def of(kind, events):
        return [each for each in events if isinstance(each, kind)]

    alone = FrontEnd(classifier)
    with closing(ParallelFrontEnd(config, classifier)) as front_end:
        described, heard = both(0, 6)[:4], both(0, 6)[4:]
        assert front_end.step(described) == alone.step(described)
        given, expected = (each.step(heard, display=True) for each in (front_end, alone))
        assert of(Scan, given) == of(Scan, expected)
        assert of(Scan, given)[-1].observations
        assert (of(Display, given)[-1].sound == of(Display, expected)[-1].sound).all()

        (worker,) = front_end._workers
        worker._child.kill()
        given, expected = (each.step(both(6, 2)[4:]) for each in (front_end, alone))
        assert of(Scan, given) == [each for each in of(Scan, expected) if each.platform == "alpha"]
        assert [each.platform for each in of(Fault | Reset, given)] == ["bravo", "bravo"]
        assert "worker process ended" in of(Fault, given)[0].message

        last = of(Scan, front_end.step(both(8, 5)[4:]))[-1]
        assert (last.platform, last.lat) == ("bravo", 48.4)
        assert last.observations[0].bearing_deg == pytest.approx(70, abs=3)


@pytest.mark.parametrize("trouble", ["no interpreter", "a model has gone", "it hangs"])
def test_a_worker_that_never_answers_costs_its_platform_one_step(trouble, monkeypatch, tmp_path):
    config = Config(device="cpu", service={"workers": 2})
    classifier = load_classifier(config)
    if trouble == "no interpreter":
        monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    elif trouble == "a model has gone":
        config = config.model_copy(update={"models": config.models.model_copy(update={"lofar": tmp_path / "gone"})})
    else:
        monkeypatch.setattr("halocline.runtime.parallel_front_end.HUNG_S", 0)
        monkeypatch.setattr("halocline.runtime.parallel_front_end.Process", lambda *_: Process(time.sleep, 20))
    with closing(ParallelFrontEnd(config, classifier)) as front_end:
        for first, heard in (0, {"alpha"}), (2, set(BURSTS_S)):
            given = front_end.step(replace(each, platform=name) for each in ship(first, 2) for name in BURSTS_S)
            assert {each.platform for each in given if isinstance(each, Scan)} >= heard
