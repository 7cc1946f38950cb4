from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rich.progress import Progress
from scipy import signal

torch = pytest.importorskip("torch", reason="needs the train extra")

from halocline.classify.classifier import Classifier  # noqa: E402
from halocline.classify.model import CPU, Model  # noqa: E402
from halocline.errors import InputError  # noqa: E402
from halocline.picture import LABELS  # noqa: E402
from halocline.simulator import rough, sources  # noqa: E402
from halocline.simulator.synthesis import GRID_HZ  # noqa: E402
from halocline_models.passive import (  # noqa: E402
    arrays,
    examples,
    missions,
    networks,
    recordings,
    rough_missions,
    run,
    trials,
    validation,
)
from halocline_models.passive.calibration import CalibratedNetwork  # noqa: E402
from halocline_models.passive.mixing import MixFormat  # noqa: E402
from halocline_models.passive.training import SCHEDULES, PassiveRecipe, fit  # noqa: E402

ALL = np.ones(300, bool)
FOLD = np.arange(300) % 4


@pytest.fixture
def labelled(tmp_path):
    rng = np.random.default_rng(0)
    for site in "abcd":
        for folder, family in (("surface", "tug"), ("uncertain", "weather"), ("underwater", "auv")):
            path = tmp_path / "data" / folder / site / "clip.flac"
            path.parent.mkdir(parents=True)
            sound = sources.draw(family, rng).sound(8000, 4, rng)
            soundfile.write(path, sound / abs(sound).max(), 8000)
    return tmp_path / "data"


def toy():
    """Planes whose class is the one that is raised."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=len(ALL))
    return (rng.normal(0, 0.3, (len(ALL), 3, 64)) + np.eye(3)[labels, :, None]).astype(np.float16), labels


def test_own_recordings_become_models_with_which_the_service_knows_their_ships(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "SHARD_SCENES", 4)
    monkeypatch.setitem(SCHEDULES, "cosine", replace(SCHEDULES["cosine"], batch=16))  # enough steps from few scenes
    found = recordings.find([labelled])
    training = run.TrainingRun(
        tmp_path / "work", found, PassiveRecipe(scenes=16, epochs=12), "cpu", Progress(disable=True)
    )
    paths = training.build()
    scored = list(validation.score(Classifier("cpu", **paths), trials.recorded(found)))
    ships, vehicles, weather = (np.mean([each.belief for each in scored if each.truth == k], axis=0) for k in LABELS)
    assert ships[0] > 0.5 > max(vehicles[0], weather[0])
    assert vehicles[1] > ships[1]
    assert "Real vehicles" in validation.report(scored)
    assert any(families.startswith("recorded") for families in training.examples.families[training.examples.label == 1])
    assert b"networks.py" not in paths["lofar"].read_bytes()


def test_a_small_array_parts_sources_at_high_frequencies_and_not_at_low():
    rng = np.random.default_rng(0)
    gains_db = np.median([arrays.passed(rng, np.zeros(2), 8000).sources_db[0] for _ in range(20)], axis=0)
    own_db, leak_db = (np.interp([5, 2000], GRID_HZ, each) for each in gains_db)
    assert own_db == pytest.approx([0, 0], abs=1)
    assert leak_db[0] > -3
    assert leak_db[1] < -15


def test_a_recorded_ship_is_followed_through_an_array(labelled):
    ship = recordings.find([labelled])[0]
    *_, loud_beside_a_vehicle = missions.missions(ship)
    held = dict(missions.outcome(loud_beside_a_vehicle, Classifier("cpu")))
    assert {kind: contact["label"] for kind, contact in held.items()} == {kind: kind for kind in held}
    assert len(held) == 2


def test_a_missions_examples_carry_their_targets_labels_and_a_toneless_vehicle_is_not_underwater():
    mission = rough.draw(3, ["own-noise"], array="ring", rate_hz=8000, duration_s=16)
    ship = mission.targets[0]
    voice = sources.draw("thruster", np.random.default_rng(0))
    vehicle = replace(mission.targets[1], voice=voice, snr_db=10, mmsi=None)
    lines, _, labels, families = zip(*rough_missions.labelled(replace(mission, targets=(ship, vehicle))), strict=True)
    masses = Model("lofar", None, CPU)(np.array(lines))
    assert {"surface", "underwater"} <= set(labels)
    assert tuple(LABELS[leaning] for leaning in masses[:, :2].argmax(axis=1)) == labels
    assert all("thruster" in each for each in families)

    faint = replace(voice, lines=[replace(each, over_db=each.over_db - 60) for each in voice.lines])
    toneless = replace(mission, targets=(ship, replace(vehicle, voice=faint)))
    assert {label for _, _, label, _ in rough_missions.labelled(toneless)} == {"surface", "uncertain"}


def test_no_site_is_in_two_folds(labelled):
    folds = recordings.folds(recordings.find([labelled]), 4)
    assert sorted("".join({each.site for each in fold}) for fold in folds) == list("abcd")


def test_stations_of_one_sanctuary_are_one_site():
    names = ["SanctSound_CI01_03_boat.wav", "SanctSound_CI05_04_ship.wav", "GlacierBay_Freighter.mp3", "pier/1.wav"]
    assert [recordings.site(Path(name)) for name in names] == ["SanctSound_CI", "SanctSound_CI", "GlacierBay", "pier"]


def test_a_folder_with_no_labels_says_which_are_wanted(tmp_path):
    with pytest.raises(InputError, match="folders named surface"):
        recordings.find([tmp_path])


@pytest.mark.parametrize(("level", "seconds", "cause"), [(0, 4, "silent"), (1, 2, "2.0 s")])
def test_a_recording_that_cannot_be_used_is_named_before_training(tmp_path, level, seconds, cause):
    (tmp_path / "ships").mkdir()
    soundfile.write(tmp_path / "ships/tug.wav", level * np.sin(np.arange(seconds * 8000)), 8000)
    with pytest.raises(InputError, match=f"tug.wav.*{cause}"):
        recordings.find([tmp_path])


def test_a_recording_that_was_never_closed_is_read_whole(tmp_path):
    path = tmp_path / "tug.wav"
    sound = np.sin(np.arange(32_000)) / 2
    soundfile.write(path, sound, 8000)
    whole = path.read_bytes()
    path.write_bytes(whole[:40] + bytes(4) + whole[44:])  # the length of its samples
    assert recordings.read(path, "surface", "pier").piece() == pytest.approx(sound, abs=1e-4)


def test_a_stopped_run_ends_with_the_same_weights(tmp_path):
    def stop():
        raise KeyboardInterrupt

    def run(name, advance=lambda: None):
        return fit("demon", *toy(), ALL, FOLD, PassiveRecipe(epochs=3), tmp_path / name, "cpu", advance).state_dict()

    with pytest.raises(KeyboardInterrupt):
        run("stopped.pt", stop)
    torch.testing.assert_close(run("stopped.pt"), run("whole.pt"), rtol=0, atol=0)


def test_the_papers_network_and_schedule_are_as_published():
    layers = [layer for layer in networks.paper("lofar", 8, 640).body if isinstance(layer, torch.nn.Conv2d)]
    assert [sum(each.numel() for each in layer.parameters()) for layer in layers[1:]] == [18_496, 73_856]
    schedule = SCHEDULES["paper"]
    assert [schedule.rate * schedule.decay(epoch, 12) for epoch in (0, 3.9, 4, 8)] == pytest.approx(
        [0.01, 0.01, 0.0075, 0.005625]
    )


@pytest.mark.parametrize("kind", [("compact", "cosine"), ("paper", "paper")])
def test_either_network_learns_and_gives_masses(tmp_path, kind):
    planes, labels = toy()
    network = fit(
        "lofar", planes, labels, ALL, FOLD, PassiveRecipe(0, 12, 0, *kind), tmp_path / "toy.pt", "cpu", lambda: None
    )
    masses, ships = CalibratedNetwork("lofar", network, planes, labels), torch.from_numpy(planes[labels == 0]).float()
    with torch.no_grad():
        assert masses(ships)[:, 0].mean() > 0.9
        torch.testing.assert_close(masses(ships).sum(1), torch.ones(len(ships)))


def test_each_member_of_a_network_learns_alone_and_the_score_is_their_mean():
    network, planes = networks.compact("lofar", 3, 64).eval(), torch.from_numpy(toy()[0][:8]).float()
    opinions = network.opinions(planes)
    torch.testing.assert_close(opinions.mean(-1), network(planes))
    opinions[..., 0].sum().backward()
    moved = network.body.first[0].weight.grad.unflatten(0, (network.members, -1)).flatten(1).any(1)
    assert moved.tolist() == [True, False, False, False]


def test_a_member_learns_nothing_from_its_own_fold(tmp_path):
    """Only fold 0 has the third class, so its member alone must miss that."""
    planes, labels = toy()
    folds = np.where(labels == 2, 0, 1 + FOLD % 3)
    network = fit(
        "demon", planes, labels, ALL, folds, PassiveRecipe(epochs=25), tmp_path / "toy.pt", "cpu", lambda: None
    )
    third = torch.from_numpy(planes[labels == 2]).float()
    found = [(network.alone(member)(third).argmax(1) == 2).float().mean().item() for member in range(4)]
    assert found == pytest.approx([0, 1, 1, 1], abs=0.05)


def test_machines_are_found_under_their_folders_and_split_by_machine(tmp_path):
    for name in ("machines/electric/fan__1", "machines/electric/fan__2", "machines/electric/pump__1", "combustion/car"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", np.sin(np.arange(32_000)), 8000)
    folds = recordings.folds(recordings.find([tmp_path]), 2)
    assert [[(each.site, each.label, each.in_air) for each in fold] for fold in folds] == [
        [("fan", "underwater", True), ("fan", "underwater", True), ("car", "surface", True)],
        [("pump", "underwater", True)],
    ]
    with pytest.raises(InputError, match="sea sound"):
        validation.require_sites(folds)


def looped_tone(mix):
    """A tone at 500 Hz, 30 dB over noise that repeats every 2 s."""
    noise = np.random.default_rng(0).standard_normal(2 * mix.rate_hz)
    tone = np.sqrt(4000 / mix.rate_hz) * np.sin(2 * np.pi * 500 * np.arange(mix.count) / mix.rate_hz)
    return mix.spectrum((np.resize(noise, mix.count) + tone).astype(np.float32))


def welch_db(mix, spectrum):
    return 10 * np.log10(signal.welch(mix.sound(spectrum), mix.rate_hz, nperseg=mix.rate_hz)[1])


def test_lifting_keeps_a_line_and_sinks_the_rest():
    mix = MixFormat(8000, 20)
    before, after = (welch_db(mix, each) for each in (looped_tone(mix), mix.lifted(looped_tone(mix), 0, 20)))
    assert after[500] == pytest.approx(before[500], abs=0.1)
    assert np.median(before - after) == pytest.approx(20, abs=1)


def test_unfrozen_noise_averages_out_and_its_line_stays():
    mix = MixFormat(8000, 20)
    unfrozen = mix.unfrozen(np.random.default_rng(0), looped_tone(mix))
    before, after = (welch_db(mix, each) for each in (looped_tone(mix), unfrozen))
    assert after[500] == pytest.approx(before[500], abs=0.1)
    assert after[600:3500].std() < 0.65 * before[600:3500].std()


@pytest.mark.parametrize("seed", range(4))
def test_scattering_widens_a_line_and_keeps_its_power(seed):
    mix = MixFormat(8000, 60)
    tone = mix.transform(np.sin(2 * np.pi * 500 * np.arange(mix.count) / 8000).astype(np.float32))
    power = abs(mix.scattered(np.random.default_rng(seed), tone)) ** 2 / np.sum(abs(tone) ** 2)
    assert power[480 * 60 : 520 * 60].sum() == pytest.approx(1, abs=0.25)
    assert power[500 * 60] < 0.8


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    def scored(right):
        truths = ["surface"] * right + ["uncertain"] * (10 - right)
        return [validation.ScoredRecording("", "", truth, "surface", np.array([0.8, 0.1, 0.1])) for truth in truths]

    assert [validation.calibration_error(scored(right)) for right in (8, 5)] == pytest.approx([0, 0.3])


def test_a_vehicle_at_0_db_doubles_the_median_level():
    rng = np.random.default_rng(0)
    vehicle, background = 1e4 * rng.standard_normal(80_000), rng.standard_normal(80_000)
    mixes = [trials.over(MixFormat(8000, 10), vehicle, background, snr_db) for snr_db in (-100, 0)]
    without, mixed = (np.median(signal.welch(each, 8000, nperseg=8000)[1][300:3000]) for each in mixes)
    assert mixed / without == pytest.approx(2, rel=0.1)
