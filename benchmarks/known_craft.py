"""How often a learnt craft is recognised, and others are taken for it: python benchmarks/known_craft.py [--data DIR]

Each craft is learnt from one pass, and heard again 15% slower, 15% faster and at the same speed: in other water, at
another level and sample rate. A third of all simulated passes are at one noisy site, whose pumps and hum are in the
recording too. The matcher was designed on the trials of `--development`: other seeds, and the other half of the real
machines and ships. Some constants of the peak finder and the search were chosen with all the real sound in view.
"""

import argparse
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from halocline.errors import InputError
from halocline.events import LineSpectrum
from halocline.library.file import Library
from halocline.library.learning import signature
from halocline.library.peaks import STEP_S
from halocline.library.recognition import Matcher, Recognition
from halocline.library.search import Index
from halocline.library.spectrum import Spectrum
from halocline.offline.known_craft import spectra_of
from halocline.simulator import machinery, propagation, render, sources
from halocline.simulator.motion import Route, polar
from halocline.simulator.scene import Carrier, Mission, Noise, Recording, Target
from halocline.simulator.synthesis import SNR_BAND_HZ

SHIPS = ("merchant", "ferry", "tug", "fishing", "small-craft", "quiet-ship")
VEHICLES = ("auv", "thruster", "submarine", "geared", "brushless")
"""Named here, so that a new family of the simulator changes no seed's craft."""
SPEEDS = (0.85, 1.15, 1.0)
LEARN_S = 120
PASS_S = 40
LEARN_DB = (0, 15)
PASS_DB = (-5, 10)
"""A craft's continuum over the sea's, at closest approach."""
RATES_HZ = (8000, 8000, 16_000, 16_000, 22_050, 48_000)
GOVERNED_HZ = np.array([6, 6.25, 7.5, 12.5, 15, 50, 60, 400])
"""The fundamentals of generators and their supplies, which keep their speed."""
SITE = Noise(hum_db=18, pickup=(machinery.scattered(np.random.default_rng(0), 5, (80, 2500), (6, 18)),))
REAL_RATE_HZ = 16_000
STRANGERS = 30
"""Each craft is tried against so many passes of others, and a third as many of its own family."""


class Trial(NamedTuple):
    group: str
    name: str
    """The family and the seed of a simulated craft. Real ones that share a name may be one model of machine."""
    learnt: list
    passes: list


def at_speed(lines, speed, rng):
    """Series and gears follow the shaft. Generators, pumps and a drive's carriers stay where they are."""
    if np.any(lines.fixed_hz):
        return replace(lines, hz=lines.fixed_hz + speed * (lines.hz - lines.fixed_hz))
    steps = np.diff(lines.hz, prepend=0)
    if np.allclose(steps, steps[0]):
        governed = (abs(steps[0] / GOVERNED_HZ - 1) < 0.008).any() and lines.drift <= 3e-4
        return lines if governed else replace(lines, hz=speed * lines.hz)
    if len(steps) > 2 and np.isclose(steps[1], steps[2]):
        clusters = np.cumsum(~np.isclose(steps, steps[1])) - 1
        carriers_hz = (np.bincount(clusters, lines.hz) / np.bincount(clusters))[clusters]
        if np.allclose(carriers_hz, carriers_hz[0] * (clusters + 1)) and rng.random() < 0.7:
            return replace(lines, hz=carriers_hz + speed * (lines.hz - carriers_hz))
    elif lines.drift_s in (1, 10):  # pumps, fans and the hull's modes
        return lines
    return replace(lines, hz=speed * lines.hz)


def simulated_pass(craft, rng, seconds, snr_db):
    """It is closest halfway. In half of the long passes, it starts late."""
    water = replace(propagation.random_water(rng), bounces=1)
    range_m, source_m, receiver_m = propagation.random_geometry(rng, craft.kind == "underwater", water.depth_m)
    speed_m_s = craft.speed_kn * propagation.KNOT_M_S
    course_deg = 90 + rng.uniform(-60, 60) * (seconds == PASS_S)
    place = range_m - polar(speed_m_s * seconds / 2, course_deg)
    route = Route(place=place, course_deg=course_deg, speed_m_s=speed_m_s, depth_m=source_m)
    from_s = rng.choice([-np.inf, 25]) if seconds == LEARN_S else -np.inf
    target = Target(voice=craft, route=route, snr_db=rng.uniform(*snr_db), snr_at_s=seconds / 2, from_s=from_s)
    carrier = Carrier(route=Route(depth_m=receiver_m), rate_hz=int(rng.choice(RATES_HZ)))
    noise = replace(SITE if rng.random() < 1 / 3 else Noise(), wind_m_s=rng.uniform(2, 12), shipping=rng.random())
    mission = Mission(
        seed=int(rng.integers(2**31)), duration_s=seconds, water=water, noise=noise, carrier=carrier, targets=(target,)
    )
    return spectra_of((second[:, 0] for second in render.sound(mission)), carrier.rate_hz)


def simulated(seed):
    rng = np.random.default_rng(seed)
    families = SHIPS if seed % 3 == 0 else VEHICLES
    family = families[seed // 3 % len(families)]
    craft = sources.draw(family, rng)
    passes = []
    for speed in SPEEDS:
        kinds = np.random.default_rng(seed)  # whether sidebands are a gear's or a drive's is the same in every pass
        lines = [at_speed(each, speed, kinds) for each in craft.lines]
        changed = replace(craft, lines=lines, speed_kn=speed * craft.speed_kn)
        passes.append(simulated_pass(changed, rng, PASS_S, PASS_DB))
    group = "simulated ships" if craft.kind == "surface" else "simulated vehicles"
    return Trial(group, f"{family} {seed}", simulated_pass(craft, rng, LEARN_S, LEARN_DB), passes)


def four_tones(seed):
    """Craft of one design, as line spectra: a motor's whine, and a carrier with a sideband to each side."""
    rng = np.random.default_rng(seed)
    whine_hz, carrier_hz, spacing_hz = rng.uniform([500, 1500, 20], [1300, 3200, 150])
    levels_db = rng.normal(20, 2, 4)

    def heard(speed, gain_db):
        hz = rng.normal(1, 0.002) * np.r_[speed * whine_hz, carrier_hz + speed * spacing_hz * np.arange(-1, 2)]
        faded_db = rng.normal(levels_db + gain_db, 3)
        peaks = {"peaks_hz": tuple(rng.normal(hz, 0.1)), "levels_db": tuple(faded_db), "errors_hz": (0.2,) * 4}
        return [LineSpectrum(band_hz=3600, **peaks)] * (PASS_S // STEP_S)

    return Trial("four tones", f"tones {seed}", heard(1, 0), [heard(speed, rng.uniform(-10, 0)) for speed in SPEEDS])


def read(path):
    samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples[:, 0], rate_hz, REAL_RATE_HZ)


def real_pass(voice, speed, noises, rng, snr_db, in_air):
    """A stretch of a recording, looped and over other real noise. One that was made in air first crosses the sea."""
    count = PASS_S * REAL_RATE_HZ
    sound = np.resize(Recording(voice, speed * REAL_RATE_HZ).loop(REAL_RATE_HZ), count)
    if in_air:
        sound = propagation.through(sound, REAL_RATE_HZ, propagation.random_channel(rng, True))
    noise = np.resize(Recording(noises[rng.integers(len(noises))], REAL_RATE_HZ).loop(REAL_RATE_HZ), count)
    band = slice(*(hz * 4 for hz in SNR_BAND_HZ))
    sound_level, noise_level = (np.median(abs(np.fft.rfft(each[: 4 * REAL_RATE_HZ]))[band]) for each in (sound, noise))
    mixed = noise / noise_level + sound / sound_level * 10 ** (rng.uniform(*snr_db) / 20)
    return spectra_of([mixed / abs(mixed).max() / 2], REAL_RATE_HZ)


def model_of(clip):
    return clip.split("__")[0].rstrip("124")


def real(data, development):
    """Each is learnt from its first half and heard in its second, or in the next clip of the same recording."""
    quiet = [path for path in sorted(data.glob("no-vessel/*")) if soundfile.info(path).samplerate >= REAL_RATE_HZ]
    noises = [read(path) for path in quiet if soundfile.info(path).duration >= 30]
    clips = defaultdict(list)
    for path in sorted(data.glob("machines/*/*")):
        clips[path.stem.rstrip("ABCDG")].append(path)
    ships = {path.stem: [path] for path in sorted(data.glob("ships/*")) if "ambient" not in path.stem}
    seen = {model for each in (clips, ships) for model in list(dict.fromkeys(map(model_of, each)))[::2]}
    for number, (name, paths) in enumerate((clips | ships).items()):
        if (model_of(name) in seen) != development:
            continue
        rng = np.random.default_rng(number)
        first, second = map(read, paths[:2]) if len(paths) > 1 else np.array_split(read(paths[0]), 2)
        in_air = paths[0].parent.name != "ships"
        learnt = real_pass(first, 1, noises[::2], rng, (10, 20), in_air)
        passes = [real_pass(second, speed, noises[1::2], rng, (0, 15), in_air) for speed in SPEEDS]
        yield Trial("real machines" if in_air else "real ships", model_of(name), learnt, passes)


def library_of(trials):
    """Each is named by its row. One with too few lines is left out."""
    library = Library()
    for row, trial in enumerate(trials):
        with suppress(InputError):
            library.add(str(row), signature(trial.learnt, trial.name, datetime.now(UTC)))
    return library


def names(spectra, matcher):
    """What a contact is known as after each spectrum."""
    recognition = Recognition()
    return [recognition.add(each, matcher) or recognition.name for each in spectra]


def strangers(trial, trials):
    """The passes of other craft: all that are as real as this one, and those of its own family."""
    others = [each for each in trials if each.name != trial.name and each.group[:4] == trial.group[:4]]
    kin = [each for each in others if each.name.split()[0] == trial.name.split()[0]]
    return [[spectra for each in chosen for spectra in each.passes] for chosen in (others, kin)]


def measure_alone(trials, library, count):
    """With one craft in the library. A stranger counts if it has the name at any moment, and the craft at the end."""
    rng = np.random.default_rng(0)
    results = defaultdict(lambda: defaultdict(list))
    for row, trial in enumerate(trials):
        result = results[trial.group]
        craft = library.craft.get(str(row))
        result["learnt"].append(craft is not None)
        if craft is None:
            continue
        matcher = Matcher(Library(craft={"it": craft}))
        silent = Matcher(Library(craft={"it": craft.model_copy(update={"alarm": False})}))
        for speed, spectra in zip(SPEEDS, trial.passes, strict=False):
            named = names(spectra, matcher)
            result["same speed" if speed == 1 else "15% off"].append(bool(named[-1]))
            if speed != 1:
                result["15% off, no alarm"].append(bool(names(spectra, silent)[-1]))
            if named[-1]:
                result["named within 8 s"].append(bool(named[8 // STEP_S - 1]))
        for title, passes, most in zip(
            ("others", "own family"), strangers(trial, trials), (count, count // 3), strict=True
        ):
            for number in rng.permutation(len(passes))[:most]:
                taken = any(names(passes[number], matcher))
                result[f"{title} taken"].append(taken)
                result[f"{title} silenced"].append(taken and any(names(passes[number], silent)))
    for group, result in sorted(results.items()):
        print(group)
        for title, outcomes in sorted(result.items()):
            print(f"  {title:20} {np.mean(outcomes):6.1%}  {sum(outcomes)} of {len(outcomes)}")


def measure_together(trials, library):
    """With every other simulated craft in one library, and the rest as strangers."""
    matcher = Matcher(Library(craft={name: each for name, each in library.craft.items() if int(name) % 2}))
    outcomes = defaultdict(list)
    for row, trial in enumerate(trials):
        for spectra in trial.passes[:2]:
            named = names(spectra, matcher)
            if str(row) in matcher.library.craft:
                outcomes["recognised"].append(named[-1] == str(row))
            else:
                outcomes["strangers named"].append(any(trials[int(each)].name != trial.name for each in named if each))
    shares = ", ".join(f"{title} {np.mean(each):.1%}" for title, each in outcomes.items())
    print(f"{len(matcher.library.craft)} simulated craft in one library: {shares}")

    crowd = dict(zip(map(str, range(200)), cycle(library.craft.values())))
    matcher = Matcher(Library(craft=crowd))
    timed = trials[:20]
    started_s = time.process_time()
    for trial in timed:
        names(trial.passes[0], matcher)
    cost_s = (time.process_time() - started_s) / (len(timed) * PASS_S)
    print(f"200 craft cost {cost_s * 1000:.1f} ms a second for each contact")


def fit_weights(trials, library):
    """The logistic regression behind `likelihood.WEIGHTS`, on the signatures that the search would try."""
    from sklearn.linear_model import LogisticRegression

    rows = list(map(int, library.craft))
    index = Index([Spectrum(each.signatures[0].spectrum) for each in library.craft.values()])
    cases = [
        (fit.evidence, rows[number] == row)
        for row, trial in enumerate(trials)
        for spectra in trial.passes
        for number, fit in index.fits(Spectrum(spectra[len(spectra) // 2])).items()
        if rows[number] == row or trials[rows[number]].name != trial.name
    ]
    print(cases[0][0]._make(LogisticRegression(C=3).fit(*zip(*cases, strict=True)).coef_[0].round(2).tolist()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--craft", type=int, default=120, help="how many to simulate")
    parser.add_argument("--development", action="store_true", help="the trials on which to try a change")
    parser.add_argument("--data", type=Path, help="a folder with machines/, ships/ and no-vessel/")
    parser.add_argument("--fit", action="store_true", help="fit the weights of the evidence, and measure nothing")
    options = parser.parse_args()
    development = options.development or options.fit
    seeds = range(1000 * development, 1000 * development + options.craft)
    trials = [*map(simulated, seeds), *map(four_tones, seeds[::3])]
    trials += real(options.data, development) if options.data else []
    library = library_of(trials)
    if options.fit:
        fit_weights(trials, library)
    else:
        measure_alone(trials, library, STRANGERS)
        measure_together(trials[: options.craft], library_of(trials[: options.craft]))


if __name__ == "__main__":
    main()
