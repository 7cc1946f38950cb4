import base64
import importlib.util
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from halocline import terminal
from halocline.classify.model import BUNDLED
from halocline.events import Audio
from halocline.evidence.method import FIELD, PAPER
from halocline.runtime.replay import play_events
from halocline.simulator import folder
from halocline.simulator.mission import Truth
from halocline_models.evaluation import (
    intervals,
    missions,
    protocol,
    published,
    reliability,
    runner,
    scoring,
    search,
    study,
)
from halocline_models.evaluation.settings import FULL, TEST_SEED, VALIDATION_SEED
from halocline_models.evaluation.trials import PROTOCOL, Trial

ROOT = Path(__file__).parents[2]


def contact(bearing_deg, label="surface", mmsi=None, name="a-1"):
    return {"id": name, "bearing_deg": bearing_deg, "label": label, "vessel": mmsi and {"mmsi": mmsi}}


def evaluate(*arguments):
    program = "from halocline_models.cli import main; main()"
    return subprocess.run([sys.executable, "-c", program, "evaluate", *arguments], capture_output=True, text=True)


def test_scores_of_a_mission_worked_by_hand():
    truth = [Truth(t, *row, 1000) for t in range(40) for row in [(1, "surface", 7, 359), (2, "underwater", None, 90)]]
    first = [contact(2, mmsi=7), contact(200, "underwater", name="a-2")]
    second = [contact(359, "uncertain", mmsi=8, name="a-3"), contact(94, "underwater", name="a-4")]
    seen = dict.fromkeys(range(35), first) | dict.fromkeys(range(35, 40), second)
    assert scoring.figures(scoring.tally(truth, seen)) == pytest.approx(
        {
            "held": 3 / 4,
            "right": 2 / 3,
            "opposite": 0,
            "underwater_found": 1 / 2,
            "false_underwater": 1 / 3,
            "ghosts": 1 / 4,
            "identified": 1 / 2,
            "misidentified": 1 / 3,
            "bearing_rms_deg": np.sqrt((9 + 0 + 16) / 3),
            "ids_per_target": 3 / 2,
        }
    )


def test_a_mission_with_nothing_to_count_has_no_figures():
    assert set(scoring.figures(scoring.tally([], {})).values()) == {None}


@pytest.mark.parametrize("mission", ["harbour", "mooring", "dive"])
def test_scores_agree_with_an_independent_scorer_on_careless_contacts(shared, tmp_path, mission):
    spec = importlib.util.spec_from_file_location("oracle", shared / "tools/score.py")
    spec.loader.exec_module(oracle := importlib.util.module_from_spec(spec))
    path, rng, pictures = shared / "missions" / mission / "truth.csv", np.random.default_rng(0), {}
    truth = scoring.read_truth(path)
    for row in truth:
        picture = pictures.setdefault(row.time, {"time": f"{np.datetime64(row.time, 's')}Z", "contacts": []})
        for _ in range(rng.integers(3)):
            bearing_deg = (
                None if row.bearing_deg is None or rng.random() < 0.1 else rng.normal(row.bearing_deg, 8) % 360
            )
            label, mmsi = rng.choice(["surface", "underwater", "uncertain"]), [None, row.mmsi, 5][rng.integers(3)]
            picture["contacts"].append(contact(bearing_deg, label, mmsi, f"a-{rng.integers(400)}"))
    (tmp_path / "pictures").write_text("\n".join(map(json.dumps, pictures.values())))

    ours = scoring.figures(scoring.tally(truth, scoring.by_second(pictures.values())))
    ours["bearing_rms_deg"] = ours["bearing_rms_deg"] or 0  # the oracle's answer where there is no bearing
    for name, expected in oracle.score(path, tmp_path / "pictures").items():
        assert ours[name] == pytest.approx(expected, abs=0.0051 if name.startswith(("bearing", "ids")) else 5.1e-5)


def test_a_belief_that_is_too_sure_shows_as_a_gap():
    truth = [Truth(t, 1, "underwater" if t % 2 else "surface", None, 0, 1000) for t in range(40)]
    seen = dict.fromkeys(range(40), (contact(0) | {"belief": {"surface": 0, "underwater": 0.8, "uncertain": 0.2}},))
    found = reliability.reliability(reliability.tally(truth, seen))
    assert found.curve == [pytest.approx((0.9, 0.5, 10))]
    assert (found.brier, found.calibration_error) == pytest.approx(((0.81 + 0.01) / 2, 0.4))


def test_metrics_are_those_of_the_papers_table():
    # Its Section 4.1 has 99 and 104 right. These wrong ones are the split that gives its precision.
    found = protocol.metrics(np.array([[99, 8, 3], [6, 104, 0]]))
    assert (found.accuracy.value, found.recall) == pytest.approx((0.9227, 0.9227), abs=5e-5)
    assert (found.precision, found.f1) == pytest.approx(published.TABLE_4["paper"][1::2], abs=5e-5)


def test_shapley_values_of_the_glove_game():
    accuracy = {
        "lofar": 0,
        "demon": 0,
        "ais": 0,
        "lofar+demon": 0,
        "lofar+ais": 1,
        "demon+ais": 1,
        "lofar+demon+ais": 1,
    }
    assert protocol.shapley(accuracy) == pytest.approx({"lofar": 1 / 6, "demon": 1 / 6, "ais": 2 / 3})


def test_intervals_agree_with_closed_forms():
    assert intervals.share(100, 100).low == pytest.approx(100 / (100 + 1.96**2), abs=1e-4)
    assert intervals.rate(0, 10).high == pytest.approx(-np.log(0.025) / 10)
    values = np.random.default_rng(1).normal(size=400)
    mean = intervals.ratio(values)
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.05)
    assert f"{intervals.ratio([0], [0]):.1%}" == "none"


def test_a_small_steady_loss_shows_though_missions_differ_widely():
    def tallies(extra):
        return [scoring.Tally(held=100, wrong=4 * number + extra) for number in range(20)]

    found = missions.compare({"field": tallies(1), "paper": tallies(0), "D-S": tallies(0)})
    assert found.errors["field"].low < found.errors["paper"].value
    assert found.field_minus["paper"].low == pytest.approx(0.01)
    assert study.verdict(found.field_minus["paper"]) == "beats"
    assert study.verdict(found.paper_gain) == "does not measurably beat"
    assert study.verdict(found.field_minus["paper"], p_value=0.125) == "does not measurably beat"
    assert study.verdict(intervals.Estimate(-2, -3, -1)) == "is worse than"


def test_a_fold_has_no_say_in_the_choice_that_it_tests():
    methods = [replace(PAPER, epsilon=epsilon) for epsilon in (0.2, 0.8)]
    found = search.search(methods, np.array([[0, 9], [1, 0], [1, 0], [1, 0], [1, 0]]), 100, PAPER)
    assert found.epsilon == 0.2
    assert [epsilon for epsilon, _ in found.folds] == [0.8, 0.2, 0.2, 0.2, 0.2]
    assert found.held_out_error == 0.13
    assert search.search(methods, np.zeros((5, 2)), 100, PAPER).epsilon == 0.8  # the nearer to the shipped one


def test_validation_never_reaches_a_test_seed():
    assert VALIDATION_SEED + max(FULL.validation_samples, FULL.validation_missions) <= TEST_SEED


@pytest.mark.parametrize(("seed", "kind", "snr_db"), [(0, "surface", 15), (1, "underwater", 0)])
def test_a_samples_snr_is_full_band_power_over_white_noise(seed, kind, snr_db):
    trial = Trial(PROTOCOL, seed, 4, snr_db)
    noisy, clean = (
        np.concatenate([event.samples for event in each.feeds() if isinstance(event, Audio)])
        for each in (trial, replace(trial, snr_db=None))
    )
    assert [target.voice.kind for target in trial.mission.targets] == [kind]
    assert abs(clean).max() < 1
    assert 10 * np.log10(clean.var() / (noisy - clean).var()) == pytest.approx(snr_db, abs=0.1)


def test_shared_scans_give_what_a_replay_gives_and_are_made_once(tmp_path, monkeypatch):
    trial, cache = Trial("open-sea", 3, 40), runner.Cache.of(tmp_path)
    replayed = scoring.by_second(picture for results in play_events(trial.feeds()) for picture in results.pictures)
    expected = missions.tally(cache.scans_of(trial), replayed, None)
    assert expected["identified"]

    monkeypatch.delattr(runner, "scans_of")
    evaluation = runner.Runner(cache, terminal.progress())
    assert evaluation.run("", missions.tally, {"field": FIELD}, [trial]) == {"field": [pytest.approx(expected)]}
    assert not evaluation.run("", missions.tally, {"field": FIELD}, [replace(trial, dark=True)])["field"][0][
        "identified"
    ]


def test_other_weights_take_up_no_old_results(tmp_path):
    copy = Path(shutil.copy(BUNDLED / "lofar.onnx", tmp_path))
    bundled, same = runner.Cache.of(tmp_path), runner.Cache.of(tmp_path, lofar=copy)
    copy.write_bytes(copy.read_bytes() + b"\x32\x01x")  # ONNX's doc string
    other = runner.Cache.of(tmp_path, lofar=copy)
    assert (same.scans, same.results) == (bundled.scans, bundled.results)
    assert other.scans != bundled.scans
    assert other.results != bundled.results


def test_a_quick_run_writes_a_page_that_needs_no_other_file(tmp_path):
    pytest.importorskip("sklearn")
    run = evaluate("--quick", "--jobs", "2", "--out", tmp_path / "out", "--work", tmp_path / "work")
    assert run.returncode == 0, run.stderr
    found, page = (
        json.loads((tmp_path / "out/report.json").read_text()),
        (tmp_path / "out/report.html").read_text("utf-8"),
    )

    assert list(found["missions"]["families"]) == list(missions.FAMILIES)
    assert list(found["protocol"]["levels"]) == ["15", "10", "5", "0"]
    best = found["protocol"]["levels"]["15"]["metrics"]
    assert np.sum(best["field"]["confusion"], axis=1).tolist() == [4, 4]
    for name, each in found["protocol"]["contributions"].items():
        assert sum(each["shapley"].values()) == pytest.approx(best[name]["accuracy"]["value"])
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    pictures = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]*)"', page)]
    assert len(pictures) == 14
    assert "mean nothing" in page
    assert "67.8% by D-S and 70.6% by DVE-NDS" in page


def test_a_missing_model_is_named_before_any_work(tmp_path):
    pytest.importorskip("sklearn")
    run = evaluate("--lofar", tmp_path / "none.onnx", "--out", tmp_path / "out", "--work", tmp_path / "work")
    assert run.returncode == 1
    assert "none.onnx does not exist" in run.stderr
    assert not list(tmp_path.iterdir())


def test_an_option_before_a_subcommand_is_not_ignored(tmp_path):
    run = evaluate("--out", tmp_path, "echo", "--help")
    assert "--out comes before `echo`" in run.stderr


def test_the_benchmark_scores_a_folder_under_both_profiles(tmp_path):
    folder.write(Trial("open-sea", 3, 35).mission, tmp_path / "sea")
    run = subprocess.run(
        [sys.executable, ROOT / "benchmarks/missions.py", tmp_path / "sea"], capture_output=True, text=True
    )
    header, *rows = (line.split() for line in run.stdout.splitlines())
    assert [row[:2] for row in rows] == [["sea", "field"], ["sea", "paper"]]
    assert all(float(row[header.index("held")].rstrip("*")) > 0.5 for row in rows)
