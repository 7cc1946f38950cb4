"""How often the shaft rate is right, wrong or withheld: python benchmarks/shaft_rate.py [--data ../shared/data]

Simulated ships cross a random channel into sea noise. The estimator's settings were chosen on seeds from 1,000,000 up,
with the real ships in view: those are a check, and no held-out test.
"""

import argparse
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

import numpy as np
from scipy import signal

from halocline.feeds.audio.audio_file import open_audio
from halocline.offline.recording import spectra
from halocline.simulator import propagation, sources
from halocline.simulator.synthesis import SNR_BAND_HZ
from halocline.simulator.vessels import HULLS
from halocline.sonar.propeller import propeller

RATE_HZ = 8000
TOLERANCE = 0.05
CAVITATING = [name for name, hull in HULLS.items() if hull.cavitates]

REAL_SHAFTS_HZ = {
    "GlacierBay_Cruise_Ship.mp3": 1.64,
    "GlacierBay_Propeller_Whine.mp3": 5.07,
    "GlacierBay_State_Ferry.mp3": 2.63,
    "SanctSound_HI03_01_vessel_20190105T084747Z.mp3": 4.16,
    "SanctSound_HI04_02_largeboat_20200124T235131Z.wav": 1.85,
    "SanctSound_MB02_03_CruiseShip_20190927T002033Z.mp3": 1.70,
}
"""Model-labelled from DEMON plots: the recordings in which a shaft of 1 to 6 Hz shows plainly."""


def simulated(seed, seconds, snr_db):
    """A family's name, one of its ships, and the features of that ship's sound."""
    rng, family = np.random.default_rng(seed), CAVITATING[seed % len(CAVITATING)]
    ship = sources.draw(family, rng)
    sound = propagation.through(ship.sound(RATE_HZ, seconds, rng), RATE_HZ, propagation.random_channel(rng, False))
    noise = sources.draw("weather", rng).sound(RATE_HZ, seconds, rng)
    hz, (sound_power, noise_power) = signal.welch(np.array([sound, noise]), RATE_HZ, nperseg=1024)
    ratio = np.median((sound_power / noise_power)[(hz >= SNR_BAND_HZ[0]) & (hz <= SNR_BAND_HZ[1])])
    (features,) = deque(spectra([noise + sound * np.sqrt(10 ** (snr_db / 10) / ratio)], RATE_HZ), maxlen=1)
    return family, ship, features


def outcome(found, truth):
    return "null" if found is None else "right" if abs(found / truth - 1) <= TOLERANCE else "wrong"


def shares(counts):
    return "  ".join(f"{name} {counts[name] / counts.total():6.1%}" for name in ("right", "wrong", "null"))


def measure_simulated(seeds, seconds, snr_db):
    shafts, blades, spent_s = defaultdict(Counter), Counter(), 0.0
    for seed in seeds:
        family, ship, features = simulated(seed, seconds, snr_db)
        began_s = time.process_time()
        shaft_hz, count = propeller(features.envelope[0], seconds)
        spent_s += time.process_time() - began_s
        shafts[family][outcome(shaft_hz, ship.shaft_hz)] += 1
        blades[outcome(count, ship.blades)] += 1
    print(f"{len(seeds)} simulated ships, {seconds} s at {snr_db} dB; {1000 * spent_s / len(seeds):.2f} ms a reading")
    for name, counts in {"shaft rate": sum(shafts.values(), Counter()), "blades": blades, **shafts}.items():
        print(f"  {name:12}{shares(counts)}")


def real_readings(path, seconds):
    """The shaft rate of each stretch of `seconds`, heard afresh. A shorter file is one stretch."""
    audio = open_audio(path)
    for number, block in enumerate(audio.blocks(seconds * audio.rate_hz)):
        if number == 0 or len(block) == seconds * audio.rate_hz:
            (features,) = deque(spectra([block[:, 0]], audio.rate_hz), maxlen=1)
            yield propeller(features.envelope[0], int(features.seconds[0]))[0]


def measure_real(data, seconds):
    by_ship = [
        [outcome(found, truth) for found in real_readings(data / "ships" / name, seconds)]
        for name, truth in REAL_SHAFTS_HZ.items()
    ]
    counts = Counter()
    for outcomes in by_ship:
        for name in outcomes:
            counts[name] += 1 / len(outcomes)
    print(f"{len(by_ship)} real ships, equally weighted, in {sum(map(len, by_ship))} stretches of {seconds} s")
    print(f"  {'shaft rate':12}{shares(counts)}")
    firsts = [next(real_readings(path, seconds)) for path in sorted((data / "no-vessel").iterdir())]
    print(f"  a rate is given for {sum(map(bool, firsts))} of {len(firsts)} recordings with no vessel")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ships", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--data", type=Path, help="a folder with ships/ and no-vessel/")
    options = parser.parse_args()
    for seconds, snr_db in (30, 5), (10, 5), (30, -3):
        measure_simulated(range(options.first_seed, options.first_seed + options.ships), seconds, snr_db)
    for seconds in (30, 10) if options.data else ():
        measure_real(options.data, seconds)


if __name__ == "__main__":
    main()
