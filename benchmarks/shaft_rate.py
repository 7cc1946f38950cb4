"""How often the shaft rate is right, wrong or withheld: python benchmarks/shaft_rate.py [--data ../shared/data]

Simulated ships cross a random channel into sea noise. The estimator's settings were chosen on seeds from 1,000,000 up,
with the real ships in view: those are a check, and no held-out test.
"""

import argparse
import time
from collections import Counter, defaultdict, deque
from pathlib import Path

import numpy as np
import soxr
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
    "GlacierBay_Small_Diesel_Engine.mp3": 9.9,
    "GlacierBay_State_Ferry.mp3": 2.63,
    "SanctSound_HI03_01_vessel_20190105T084747Z.mp3": 4.16,
    "SanctSound_HI04_02_largeboat_20200124T235131Z.wav": 1.85,
    "SanctSound_MB01_05_highambient_20200421T081945Z.mp3": 4.34,
    "SanctSound_MB02_03_CruiseShip_20190927T002033Z.mp3": 1.70,
    "SanctSound_OC02_02_UnknownAnthro_20190815T233301Z.flac": 1.735,
}
"""Model-labelled from DEMON plots: the recordings in which a shaft shows plainly."""
REAL_RATE_HZ = 16_000
MERCHANT_HZ = (1.0, 2.3)
SPEEDS = (0.3, 1.3)
"""A real ship is also played at a speed within these, which makes its shaft rate a merchant ship's if it can."""
REPLAYS = 12


def simulated(seed, seconds, snr_db):
    """A family's name, one of its ships, and the features of that ship's sound."""
    rng, family = np.random.default_rng(seed), CAVITATING[seed % len(CAVITATING)]
    ship = sources.draw(family, rng)
    sound = propagation.through(ship.sound(RATE_HZ, seconds, rng), RATE_HZ, propagation.random_channel(rng, False))
    noise = sources.draw("weather", rng).sound(RATE_HZ, seconds, rng)
    return family, ship, heard(mixed(sound, noise, RATE_HZ, snr_db), RATE_HZ)


def mixed(sound, noise, rate_hz, snr_db):
    hz, (sound_power, noise_power) = signal.welch(np.array([sound, noise]), rate_hz, nperseg=1024)
    ratio = np.median((sound_power / noise_power)[(hz >= SNR_BAND_HZ[0]) & (hz <= SNR_BAND_HZ[1])])
    return noise + sound * np.sqrt(10 ** (snr_db / 10) / ratio)


def heard(sound, rate_hz):
    return deque(spectra([sound], rate_hz), maxlen=1)[0]


def outcome(found, truth):
    return "null" if found is None else "right" if abs(found / truth - 1) <= TOLERANCE else "wrong"


def shares(counts):
    return "  ".join(f"{name} {counts[name] / counts.total():6.1%}" for name in ("right", "wrong", "null"))


def measure_simulated(seeds, seconds, snr_db):
    shafts, blades, spent_s = defaultdict(Counter), Counter(), 0.0
    for seed in seeds:
        family, ship, features = simulated(seed, seconds, snr_db)
        began_s = time.process_time()
        found, count = propeller(features.envelopes_of(0), seconds)
        spent_s += time.process_time() - began_s
        shafts[family][outcome(found, ship.shaft_hz)] += 1
        blades[outcome(count, ship.blades)] += 1
    print(f"{len(seeds)} simulated ships, {seconds} s at {snr_db} dB; {1000 * spent_s / len(seeds):.2f} ms a reading")
    for name, counts in {"shaft rate": sum(shafts.values(), Counter()), "blades": blades, **shafts}.items():
        print(f"  {name:12}{shares(counts)}")


def load(path):
    """Up to two minutes, at REAL_RATE_HZ or less."""
    audio = open_audio(path)
    rate_hz = min(audio.rate_hz, REAL_RATE_HZ)
    return soxr.resample(next(audio.blocks(120 * audio.rate_hz))[:, 0], audio.rate_hz, rate_hz), rate_hz


def shaft_hz(sound, rate_hz):
    features = heard(sound, rate_hz)
    return propeller(features.envelopes_of(0), int(features.seconds[0]))[0]


def measure_real(data, first_seed):
    """Each ship counts alike. A recording shorter than a stretch is used whole."""
    ships = [(load(data / "ships" / name)[0], truth) for name, truth in REAL_SHAFTS_HZ.items()]
    seas = [load(path) for path in sorted((data / "no-vessel").iterdir())]
    noises = [sound for sound, rate_hz in seas if rate_hz == REAL_RATE_HZ and len(sound) >= 30 * rate_hz]
    for seconds in 30, 10:
        rng = np.random.default_rng(first_seed)
        size = seconds * REAL_RATE_HZ
        counts = defaultdict(Counter)
        for sound, truth in ships:
            starts = range(0, max(len(sound) - size, 0) + 1, size)
            for start in starts:
                found = shaft_hz(sound[start : start + size], REAL_RATE_HZ)
                counts["as recorded"][outcome(found, truth)] += 1 / len(starts)
            for _ in range(REPLAYS):
                speed = np.clip(rng.uniform(*MERCHANT_HZ) / truth, *SPEEDS)
                stretch = sound[rng.choice(starts) :][: round(size * speed)]
                played = soxr.resample(stretch, REAL_RATE_HZ * speed, REAL_RATE_HZ)[:size]
                noisy = mixed(played, noises[rng.integers(len(noises))][: len(played)], REAL_RATE_HZ, 0)
                counts["other speeds, in real noise at 0 dB"][
                    outcome(shaft_hz(noisy, REAL_RATE_HZ), truth * speed)
                ] += 1
        print(f"{len(ships)} real ships, in stretches of {seconds} s")
        for name, found in counts.items():
            print(f"  {name:37}{shares(found)}")
        false = sum(bool(shaft_hz(sound[: seconds * rate_hz], rate_hz)) for sound, rate_hz in seas)
        print(f"  a rate is given for {false} of {len(seas)} recordings with no vessel")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ships", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--data", type=Path, help="a folder with ships/ and no-vessel/")
    options = parser.parse_args()
    for seconds, snr_db in (30, 5), (10, 5), (30, -3):
        measure_simulated(range(options.first_seed, options.first_seed + options.ships), seconds, snr_db)
    if options.data:
        measure_real(options.data, options.first_seed)


if __name__ == "__main__":
    main()
