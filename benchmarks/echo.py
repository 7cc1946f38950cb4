"""The bundled echo model on simulated echoes that it has not seen.

python benchmarks/echo.py speed      CPU time from samples to mass
python benchmarks/echo.py accuracy   what it says of each kind of target, by SNR
python benchmarks/echo.py limit      how much of an echo the paper's noise leaves to be seen
"""

import sys
import time

import numpy as np
from scipy import signal

from halocline.classify.echo import EchoModel
from halocline.simulator import echoes
from halocline.simulator.echoes import Conditions
from halocline.sonar.matched_filter import Settings, clip

SEAS = {
    "-25 dB, white": Conditions(),
    "-25 dB, sea": Conditions(noise="sea"),
    "-20 dB, white": Conditions(-20, -5),
    "-15 dB, white": Conditions(-15, 0),
    "-10 dB, white": Conditions(-10, 5),
    "0 dB, white": Conditions(0, 15),
}
EACH = 100
COMMITTED = 0.5
"""A mass above this on one side counts as a call."""


def speed() -> None:
    model, rng = EchoModel(), np.random.default_rng(0)
    records = [echoes.encounter("twin-screw", rng.uniform(0, 360), Conditions(), rng).samples for _ in range(50)]
    for name, scale in (("the same ping", lambda: 0), ("a new ping each time", rng.random)):
        spent = []
        for samples in records:
            ping = echoes.ping() + np.float32(0.01 * scale()) * echoes.ping()[::-1]
            start = time.process_time()
            model.mass(samples, echoes.RATE_HZ, ping)
            spent.append(1000 * (time.process_time() - start))
        print(f"{name}: median {np.median(spent):.1f} ms, slowest {max(spent):.1f} ms")


def accuracy() -> None:
    model = EchoModel()
    print("Shares called surface / underwater; the rest is uncertain.")
    print("| SNR | Hulls | UUV | Rocks and schools | Right of three classes |\n| --- | --- | --- | --- | --- |")
    for title, conditions in SEAS.items():
        rng, calls, right = np.random.default_rng(1), [], []
        for name in [*echoes.DESIGNS, "clutter"]:
            for row in range(EACH):
                if name == "clutter":
                    parts = echoes.record((echoes.rock, echoes.school)[row % 2](rng), 0, 0, conditions, rng)
                else:
                    parts = echoes.encounter(name, rng.uniform(0, 360), conditions, rng)
                probabilities = model.probabilities(parts.samples, echoes.RATE_HZ, None)
                calls.append(np.array(model.mass_of(probabilities)[:2]) > COMMITTED)
                right.append(model.classes[probabilities[:3].argmax()] == name)
        shares = [
            "{:.0%} / {:.0%}".format(*each.mean(axis=0)) for each in np.split(np.array(calls), [2 * EACH, 3 * EACH])
        ]
        print(f"| {title} | {' | '.join(shares)} | {np.mean(right[: 3 * EACH]):.0%} |", flush=True)


def limit() -> None:
    """The highlights as a filter that knows the target's speed sees them, against the peaks of the noise alone."""
    print("| SNR | Strongest highlight | Second | Strongest noise peak |\n| --- | --- | --- | --- |")
    for title, conditions in SEAS.items():
        rng, found = np.random.default_rng(2), []
        for name in list(echoes.DESIGNS) * 20:
            parts = echoes.record(echoes.body(name, rng), rng.uniform(0, 360), 0, conditions, rng)
            background = parts.noise + parts.reverberation
            echo, noise = (
                abs(signal.hilbert(signal.correlate(each, echoes.ping(), "valid"))) ** 2
                for each in (parts.echo, background)
            )
            peaks = np.sort(echo[signal.find_peaks(echo, distance=15)[0]])[:-3:-1] / noise.mean()
            found.append([*peaks, max(abs(clip(background, echoes.RATE_HZ, echoes.ping(), Settings()).signal) ** 2)])
        print(
            f"| {title} | {' | '.join(f'{db:.1f} dB' for db in 10 * np.log10(np.median(found, axis=0)))} |", flush=True
        )


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy, "limit": limit}[sys.argv[1]]()
