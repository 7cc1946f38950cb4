import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

torch = pytest.importorskip("torch", reason="needs the train extra")

import onnx  # noqa: E402

from halocline import terminal  # noqa: E402
from halocline.arrays import wrap_deg  # noqa: E402
from halocline.classify.model import BUNDLED, CPU, Model, feature_channels  # noqa: E402
from halocline.client import Client  # noqa: E402
from halocline.engine.engine import Results  # noqa: E402
from halocline.engine.fuser import Fuser  # noqa: E402
from halocline.errors import InputError  # noqa: E402
from halocline.simulator.folder import write  # noqa: E402
from halocline.simulator.mission import events, truth  # noqa: E402
from halocline.simulator.motion import Route  # noqa: E402
from halocline.simulator.scenario_builder import CROSS, ScenarioBuilder  # noqa: E402
from halocline.simulator.scene import Mission, Reception  # noqa: E402
from halocline.simulator.synthesis import Lines  # noqa: E402
from halocline.sonar.frames import each_second  # noqa: E402
from halocline.sonar.spectra import Spectra  # noqa: E402
from halocline_models.passive.recordings import LabelledFile  # noqa: E402
from halocline_models.passive.training import PassiveRecipe  # noqa: E402
from halocline_models.site import (  # noqa: E402
    comparison,
    correction,
    examples,
    finetune,
)
from halocline_models.site.annotations import OperatorLabels  # noqa: E402
from halocline_models.site.harvest import cut, harvest  # noqa: E402
from live import HALOCLINE, SHIP, VEHICLE, hosted, plotted, scan  # noqa: E402

TONE_HZ = 1234


@pytest.fixture(scope="module")
def recorded_site(tmp_path_factory):
    """A service records a ferry and a vehicle with one tone, and an operator labels the vehicle."""
    folder, builder = tmp_path_factory.mktemp("site"), ScenarioBuilder(Mission(seed=1, duration_s=32), "site")
    builder.carry(CROSS, Route(depth_m=30))
    ferry, vehicle = builder.ship("ferry"), builder.vehicle("auv")
    voice = replace(vehicle.voice, lines=[Lines(np.array([TONE_HZ]), np.array([35.0]))])
    builder.amend(ferry, replace(ferry, snr_db=8))
    builder.amend(vehicle, replace(vehicle, voice=voice, snr_db=8))
    mission = replace(builder.mission, reception=Reception(history_s=600))
    with hosted(folder / "data", service={"record": folder / "recording"}) as server, Client(server.url) as client:
        client.send(list(events(mission)))
        client.flush()
        bearing_deg = list(truth(mission))[-1].bearing_deg
        contacts = server.http.get("/contacts").json()["contacts"]
        contact = min(contacts, key=lambda each: abs(wrap_deg(each["bearing_deg"] - bearing_deg)))
        server.http.put(f"/contacts/{contact['id']}/operator", json={"label": "underwater"}).raise_for_status()
    return folder, mission


def tone_db(path):
    sound, rate_hz = soundfile.read(path)
    power = signal.welch(sound, rate_hz, nperseg=rate_hz)[1][TONE_HZ - 50 : TONE_HZ + 50]
    return 10 * np.log10(power.max() / np.median(power))


@pytest.mark.parametrize("form", ["recording", "mission"])
def test_each_clip_has_the_sound_of_the_target_that_its_label_names(recorded_site, tmp_path, form):
    folder, mission = recorded_site
    source = folder / "recording" if form == "recording" else write(mission, tmp_path / "mission")
    paths = list(harvest([source], OperatorLabels(folder / "data"), tmp_path / "set"))
    ships, vehicles = (list(tmp_path.glob(f"set/{label}/*/*")) for label in ("surface", "underwater"))
    assert sorted(paths) == sorted(ships + vehicles)
    assert {path.parent.name for path in ships} == {str(mission.targets[0].mmsi)}
    assert len({path.parent for path in vehicles}) == 1
    assert min(map(tone_db, vehicles)) > max(map(tone_db, ships)) + 8


def test_a_contact_that_nobody_has_named_is_not_harvested(recorded_site, tmp_path):
    assert {
        path.parent.parent.name for path in harvest([recorded_site[0] / "recording"], OperatorLabels(None), tmp_path)
    } == {"surface"}


@pytest.mark.parametrize(("shared", "clips"), [(False, 2), (True, 0)])
def test_a_beam_that_holds_two_craft_is_cut_for_neither(shared, clips):
    heard = scan(0, ship=(120.0, SHIP), auv=(120.0, VEHICLE))
    sound = np.random.default_rng(0).normal(size=(2, 8000))[[0, 0 if shared else 1]]
    display = replace(plotted(0), tracks=("ship", "auv"), sound=sound)
    results = Results(scans=[(heard, Fuser().fuse(heard))], displays=[display])
    assert len(list(cut([results], OperatorLabels(None)))) == clips


def test_harvesting_again_keeps_a_users_sorting_but_follows_an_operators_label(recorded_site, tmp_path):
    def run():
        return list(harvest([recorded_site[0] / "recording"], OperatorLabels(recorded_site[0] / "data"), tmp_path))

    first = run()
    (tmp_path / "uncertain/moved").mkdir(parents=True)
    moved = [path.replace(tmp_path / "uncertain/moved" / path.name) for path in first]
    expected = [old if "underwater" in old.parts else new for old, new in zip(first, moved, strict=True)]
    assert run() == expected
    assert sorted(tmp_path.glob("*/*/*")) == sorted(expected)


def test_the_command_names_a_data_folder_that_has_no_history(recorded_site, tmp_path):
    command = [HALOCLINE.with_name("halocline-models"), "harvest", recorded_site[0] / "recording", "--data", tmp_path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "history.sqlite cannot be read" in done.stderr
    assert not any(tmp_path.iterdir())


def tones(rng, series_hz):
    """The LOFAR network's input for each row of frequencies, in noise."""
    time = np.arange(4 * 8000) / 8000
    sound = 0.5 * np.sin(2 * np.pi * series_hz[..., None] * time).sum(axis=1) + rng.normal(
        size=(len(series_hz), 32_000)
    )
    spectra = Spectra(8000, 4000)
    for second in each_second(sound, 8000):
        features = spectra.push([str(row) for row in range(len(sound))], second)
    return np.concatenate([features.of(np.array([row])).network_inputs()[0] for row in range(len(sound))])


def corrected(base, planes, label, path):
    """Writes `base` with a correction that calls all of `planes` by `label`, and opens it as the service does."""
    model = onnx.load(base)
    frozen = correction.FrozenModel(model)
    channels = [feature_channels("lofar").index(name) for name in Model("lofar", base, CPU).channels]
    everywhere = np.ones(len(planes), bool)
    wanted = np.eye(3)[[label] * len(planes)]
    tuned = frozen.corrected(correction.fit(*frozen(planes[:, channels]), wanted, 1.0 * everywhere, everywhere, 60, 0))
    tuned.metadata_props.extend(model.metadata_props)
    onnx.save(tuned, path)
    return Model("lofar", path, CPU)


@pytest.mark.parametrize("base", [BUNDLED / "lofar.onnx", Path(__file__).parents[1] / "store/samples/v1-lofar.onnx"])
def test_a_correction_holds_near_its_examples_and_nowhere_else(base, tmp_path):
    rng = np.random.default_rng(0)
    site = tones(rng, rng.uniform(1400, 1500, (24, 1)) + 60 * np.arange(-1, 2))
    engines = tones(rng, rng.uniform(20, 40, (4, 1)) * np.arange(1, 40))
    tuned = corrected(base, site[:20], 2, tmp_path / "once.onnx")
    assert tuned(site[20:])[:, 2].mean() > 0.7
    np.testing.assert_allclose(tuned(engines), Model("lofar", base, CPU)(engines), atol=0.03)
    again = corrected(tmp_path / "once.onnx", site[:20], 0, tmp_path / "twice.onnx")  # the next season
    assert again(site[20:])[:, 0].mean() > 0.7


def test_the_vessels_that_appear_last_are_held_out_whole():
    def clip(label, vessel, hour):
        return LabelledFile(Path(f"{hour:02}.wav"), label, vessel, 8000, 20)

    clips = [clip("surface", name, hour) for hour, name in enumerate("hgfedcbah")]
    clips += [clip("underwater", "y", 3), clip("underwater", "z", 1), clip("uncertain", "rain", 5)]
    parts = examples.split(clips)
    assert {vessel for (_, vessel), part in parts.items() if part == examples.TEST} == {"a", "b", "y"}
    with pytest.raises(InputError, match="takes 4"):
        examples.split(clips[:3])


def test_fewer_errors_do_not_excuse_missed_vehicles():
    def change(errors, recall):
        old, new = ({"errors": e, "underwater_recall": r} for e, r in ((0.2, 0.9), (errors, recall)))
        return {"old": old, "new": new}

    def objections(site, standard):
        return comparison.objections({"site": change(*site), "standard": change(*standard)})

    assert objections((0.1, 0.89), (0.21, 0.9)) == []
    assert objections((0.1, 0.87), (0.2, 0.9)) == ["underwater recall fell (site)"]
    assert objections((0.2, 0.9), (0.25, 0.9)) == ["errors did not fall (site)", "errors rose (standard)"]


def test_tuning_learns_that_a_sites_whine_is_a_ship(tmp_path, monkeypatch):
    monkeypatch.setattr("halocline_models.passive.examples.SHARD_SCENES", 4)
    monkeypatch.setattr(examples, "PLANTED", 16)
    rng, time = np.random.default_rng(0), np.arange(8 * 8000) / 8000
    for number in range(8):
        hz = rng.uniform(1400, 1500) + 60 * np.arange(-1, 2)[:, None]
        sound = rng.standard_normal(len(time)) + 0.5 * np.sin(2 * np.pi * hz * time).sum(0)
        (tmp_path / f"set/surface/{number}").mkdir(parents=True)
        soundfile.write(tmp_path / f"set/surface/{number}/{number}.wav", sound / 10, 8000)

    def learn():
        places = tmp_path / "out", tmp_path / "work"
        return finetune.learn(tmp_path / "set", None, [], *places, PassiveRecipe(16, 40), "cpu", terminal.progress())

    assert "underwater recall is unknown" in learn()  # no vehicle of the site shows what it has cost
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["held_out"] == ["surface/6", "surface/7"]
    assert report["scores"]["held-out vessels"]["old"]["errors"] > 0.8
    assert report["scores"]["held-out vessels"]["new"]["errors"] < 0.2
    with pytest.raises(InputError, match="already holds models"):
        learn()
