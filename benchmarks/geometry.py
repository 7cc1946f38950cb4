"""Depth on a tetrahedron, and passes by one hydrophone, in simulated missions.

    python benchmarks/geometry.py vehicles|ships|whales|refracted|passes MISSIONS

The thresholds were settled on seeds under 1000. `refracted` needs the extra `bellhop`.
"""

import argparse
from dataclasses import replace
from datetime import datetime
from functools import partial
from statistics import median

import numpy as np

from halocline.arrays import wrap_deg
from halocline.config import Config
from halocline.localisation.depth import DepthFit
from halocline.localisation.doppler import PassFinder
from halocline.narrowband.finder import LineFinder
from halocline.runtime.replay import play_events
from halocline.simulator import ambient, bellhop, effects, render, rough, sources
from halocline.simulator.mission import events
from halocline.simulator.motion import passing, polar
from halocline.simulator.propagation import KNOT_M_S, random_water
from halocline.simulator.scenario_builder import ScenarioBuilder, tetrahedron
from halocline.simulator.scene import Mission, Reception, Target
from halocline.simulator.synthesis import log_uniform
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.covariance import bands_for
from halocline.sonar.frames import each_second
from halocline.sonar.ray_pairs import PairFinder

EFFECTS = ("reflections", "yaw", "pitch-roll", "compass", "tolerances")
TILT_SD_DEG = 1.0
"""Of the array against the attitude sensor, in pitch and in roll."""
DURATION_S = {"vehicles": 45, "ships": 30, "whales": 45}
REFRACTED_LOOKS = 8
SHIPS = 3
"""In a mission that has no vehicle."""
PASS_TIMES = 2.5
"""A pass is heard from so many times d / v before its closest approach d, until as long after."""


def near_tetrahedron(kind, seed):
    """The platform and sea of a `rough` mission. One in four has own noise and a coast, and one in five deep water."""
    duration_s = DURATION_S[kind]
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=duration_s), kind)
    rng = builder.rng
    kept = EFFECTS + (("own-noise", "sectors") if seed % 4 == 0 else ())
    rate_hz = None if seed % 7 == 0 else 8000
    mission = rough.draw(seed, kept, array="tetrahedron", rate_hz=rate_hz, duration_s=duration_s)
    water = replace(mission.water, depth_m=log_uniform(rng, 200, 2000)) if seed % 5 == 0 else mission.water
    builder.mission = replace(mission, targets=(), vessels=(), water=water, reception=Reception(history_s=0))
    pitch_deg, roll_deg = rng.normal(0, TILT_SD_DEG, 2)
    builder.equip(
        array_errors=replace(mission.carrier.array_errors, mount_pitch_deg=pitch_deg, mount_roll_deg=roll_deg)
    )

    def hear(source, range_m, snr_db):
        return builder.hear(source, builder.clear_route(source, (range_m, range_m)), snr_db)

    if kind == "vehicles":
        while (vehicle := draw(sources.UNDERWATER, rng)).depth_m < 20:
            pass
        hear(vehicle, 500 * rng.uniform(0.04, 1) ** 0.5, rng.uniform(*rough.SNR_DB))
    if kind == "whales":
        whale = ambient.calling_whale(rng) if seed % 2 else ambient.whale(rng)
        target = hear(replace(whale, depth_m=rng.uniform(20, 60)), rng.uniform(100, 500), rng.uniform(3, 15))
        builder.amend(target, replace(target, snr_of_mean=True))
    for _ in range(SHIPS if kind == "ships" else 1):
        snr_db = rng.uniform(5, 20) if kind == "ships" else rng.uniform(*rough.SNR_DB)
        hear(draw(sources.SURFACE, rng), log_uniform(rng, 100, 4000), snr_db)
    return builder.mission


def draw(families, rng):
    return sources.draw(str(rng.choice(list(families))), rng)


def past_hydrophone(seed):
    """A ship, or one time in three a vehicle, passes a moored hydrophone in a straight line within 1 km."""
    builder = ScenarioBuilder(Mission(seed=seed), "pass")
    rng = builder.rng
    builder.moor(())
    source = draw(sources.SURFACE if seed % 3 else sources.UNDERWATER, rng)
    closest_m = rng.uniform(50, 1000)
    speed_m_s = source.speed_kn * KNOT_M_S
    at_s = round(max(PASS_TIMES * closest_m / speed_m_s, 90))
    depth_m = min(source.depth_m, 0.85 * builder.mission.water.depth_m)
    route = passing(polar(closest_m, 0), at_s, polar(speed_m_s, 90), depth_m)
    snr_db = rng.uniform(10, 25) if seed % 3 else rng.uniform(*rough.SNR_DB)
    target = Target(voice=source, route=route, snr_db=snr_db, snr_at_s=at_s)
    return replace(builder.mission, duration_s=2 * at_s, targets=(target,))


def pictures_of(mission):
    results = list(play_events(events(mission), Config(device="cpu")))
    return [picture for each in results for picture in each.pictures], [n for each in results for n in each.notices]


def depth_rows(kind, seed):
    """One for each target: its truth, and what the contacts nearest to its bearing showed."""
    mission = near_tetrahedron(kind, seed)
    pictures, notices = pictures_of(mission)
    own = mission.carrier.route
    rows = [
        {"seed": seed, "kind": each.voice.kind, "own_m": own.depth_m, "true_m": each.route.depth_m, "held": False}
        for each in mission.targets
    ]
    for contact in (contact for picture in pictures for contact in picture["contacts"]):
        second = datetime.fromisoformat(contact["time"]).timestamp() - mission.start
        offsets = np.array([each.route.place_at(second) - own.place_at(second) for each in mission.targets])
        if contact["bearing_deg"] is None:
            continue
        nearest = abs(wrap_deg(np.angle(offsets, deg=True) - contact["bearing_deg"])).argmin()
        row = rows[nearest]
        row["held"] = True
        if contact["depth_m"] is not None:
            row.setdefault("after_s", second)
            row["depth_error"] = abs(contact["depth_m"] / row["true_m"] - 1)
            row["range_error"] = abs(contact["range_m"] / abs(offsets[nearest]) - 1)
            row["called"] = row.get("called") or ("depth" in contact["reason"] and contact["label"] == "underwater")
            row["alarm"] = any(n["kind"] == "underwater" and n["contact"] == contact["id"] for n in notices)
    return rows


def refracted_rows(seed):
    """A ship, or one time in six a vehicle, at rest in a refracting sea. Only the measurement of depth is run."""
    rng = np.random.default_rng(seed)
    water = replace(random_water(rng), depth_m=log_uniform(rng, 30, 400))
    own_m = rng.uniform(10, min(150, 0.98 * water.depth_m))
    profile = bellhop.random_profile(rng, water.depth_m)
    if seed % 4 == 1:  # winter: the cold water is on top
        profile = [(depth_m, 2 * (profile[0][1] + 0.017 * depth_m) - speed) for depth_m, speed in profile]
    vehicle = seed % 6 == 0
    true_m = min(log_uniform(rng, 20, 200), 0.85 * water.depth_m) if vehicle else log_uniform(rng, 0.5, 9)
    range_m = 500 * rng.uniform(0.04, 1) ** 0.5 if vehicle else log_uniform(rng, 100, 4000)
    arrivals, elevations_deg = bellhop.eigenrays(water, profile, range_m, true_m, own_m)
    row = {
        "seed": seed,
        "kind": "underwater" if vehicle else "surface",
        "own_m": own_m,
        "held": len(elevations_deg) > 0,
    }
    if not row["held"]:
        return [row]

    elements_m = np.array(tetrahedron(log_uniform(rng, 0.3, 1)))
    bands = bands_for(geometry.spacings_m(elements_m).max() / 1500, 4000, 4)
    aperture = Aperture(elements_m, bands, 1500)
    errors = effects.tolerances(rng, elements_m)
    built_m = geometry.level(elements_m + errors.offsets_m, *rng.normal(0, TILT_SD_DEG, 2))
    hz = bands.first_hz + np.arange(bands.count * bands.width_hz)
    bearing_deg = rng.uniform(0, 360)
    towards = geometry.directions(bearing_deg, elevations_deg)
    paths = arrivals.gain * np.exp(-2j * np.pi * np.outer(hz, arrivals.delay_s))
    response = (geometry.steering(2 * np.pi * hz / 1500, built_m, towards) * paths[:, None]).sum(axis=2)
    response *= np.exp(1j * np.radians(errors.phases_deg))
    snr = 10 ** (rng.uniform(*rough.SNR_DB if vehicle else (0, 20)) / 10)
    response = np.sqrt(snr / np.median(abs(response) ** 2)) * response.reshape(bands.count, -1, 4).swapaxes(1, 2)
    waves = aperture.steering(towards) * abs(arrivals.gain) / np.linalg.norm(arrivals.gain)
    model = (snr * waves @ geometry.adjoint(waves) + np.eye(4)) / (snr + 1) + aperture.loading

    def noise(*shape):
        return rng.normal(size=(*shape, 2)).view(complex)[..., 0]

    fit = DepthFit(1500)
    for _ in range(REFRACTED_LOOKS):
        snapshots = response * noise(bands.count, 1, bands.width_hz) + noise(*response.shape)
        finder = PairFinder(snapshots.astype(np.complex64), model.astype(np.complex64), aperture)
        fit.add(finder.pairs(bearing_deg, bearing_deg + aperture.resolution_deg * np.array([-1, 1])), own_m, 1)
        if fit.depth:
            errors = abs(np.array(fit.depth[:2]) / (true_m, range_m) - 1)
            return [row | {"called": True, "depth_error": errors[0], "range_error": errors[1]}]
        fit = DepthFit(1500) if fit.done else fit
    return [row]


def report_depths(rows):
    groups = {
        "Vehicles": [row for row in rows if row["kind"] == "underwater"],
        "Vehicles, array 40 m deep or more": [
            row for row in rows if row["kind"] == "underwater" and row["own_m"] >= 40
        ],
        "Ships": [row for row in rows if row["kind"] == "surface"],
        "Whales": [row for row in rows if row["kind"] == "uncertain"],
    }
    for name, group in groups.items():
        deep = [row for row in group if "depth_error" in row]
        counts = {key: sum(bool(row.get(key)) for row in group) for key in ("held", "called", "alarm")}
        keys = [key for key in ("depth_error", "range_error", "after_s") if deep and key in deep[0]]
        medians = {key: round(float(median(row[key] for row in deep)), 2) for key in keys}
        print(f"{name}: {len(group)}, with a depth {len(deep)}, {counts}, medians {medians}")
    print("Seeds of ships with a depth:", [row["seed"] for row in groups["Ships"] if "depth_error" in row])


def pass_rows(seed):
    """The last pass that was found, against the distance in a straight line. Passes are long, so no network is run."""
    mission = past_hydrophone(seed)
    route = mission.targets[0].route
    at_s = mission.duration_s / 2
    distance_m = np.hypot(abs(route.place_at(at_s)), route.depth_m - mission.carrier.route.depth_m)
    finder = LineFinder(mission.carrier.rate_hz / 2)
    passes = PassFinder(1500)
    row = {"seed": seed, "kind": mission.targets[0].voice.kind}
    sound = np.concatenate(list(render.sound(mission))).T
    for second, frames in enumerate(each_second(sound, mission.carrier.rate_hz), 1):
        lines, former_rows, _ = finder.push(frames)
        passes.push(second, lines, former_rows)
        if passes.found:
            row["speed_error"] = abs(passes.found.speed_m_s / route.speed_m_s - 1)
            row["distance_error"] = abs(passes.found.distance_m / distance_m - 1)
            row["time_error_s"] = abs(passes.found.time - at_s)
            row.setdefault("after_widths", (second - at_s) * route.speed_m_s / distance_m)
    return [row]


def report_passes(rows):
    for kind in ("surface", "underwater"):
        group = [row for row in rows if row["kind"] == kind]
        given = [row for row in group if "speed_error" in row]
        right = sum(row["speed_error"] <= 0.15 and row["distance_error"] <= 0.25 for row in given)
        keys = ("speed_error", "distance_error", "time_error_s", "after_widths")
        medians = {key: round(float(median(row[key] for row in given)), 2) for key in keys if given}
        print(f"{kind}: {len(group)} passes, {len(given)} given, {right} within 15% and 25%, medians {medians}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("family", choices=["vehicles", "ships", "whales", "refracted", "passes"])
    parser.add_argument("missions", type=int)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--rows", action="store_true", help="Print each target's row too.")
    options = parser.parse_args()
    run = {"refracted": refracted_rows, "passes": pass_rows}.get(options.family, partial(depth_rows, options.family))
    rows = []
    for seed in range(options.first_seed, options.first_seed + options.missions):
        new = run(seed)
        rows += new
        if options.rows:
            print(*new, sep="\n", flush=True)
    (report_passes if options.family == "passes" else report_depths)(rows)
