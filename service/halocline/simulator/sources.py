"""Every family of source, by name: the same for training data, simulated missions and the demo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from numpy.random import Generator

from halocline.simulator import ambient, vehicles, vessels
from halocline.simulator.synthesis import Source

Family = Callable[[Generator], Source]


def hybrid(rng: Generator) -> Source:
    """The paper's ambiguous target: a ship's cavitation under a vehicle's tones, with no engine to settle it."""
    ship = draw(str(rng.choice(list(SURFACE))), rng)
    vehicle = draw(str(rng.choice(list(UNDERWATER))), rng)
    return replace(ship, kind="uncertain", lines=[ship.lines[0], *vehicle.lines])


SURFACE: dict[str, Family] = {name: partial(vessels.vessel, hull) for name, hull in vessels.HULLS.items()}
UNDERWATER: dict[str, Family] = {
    "auv": vehicles.auv,
    "thruster": vehicles.thruster,
    "submarine": vehicles.submarine,
    "geared": vehicles.geared,
    "brushless": vehicles.brushless,
}
MISSION_VEHICLES = ("auv", "thruster", "submarine")
"""A mission draws from these unless it names another. Adding to them would change the mission of every seed."""
UNCERTAIN: dict[str, Family] = {
    "weather": ambient.weather,
    "shrimp": ambient.shrimp,
    "whale": ambient.whale,
    "fish": ambient.fish,
    "bang": ambient.bang,
    "pinger": ambient.pinger,
    "sonar": ambient.sonar,
    "moan": ambient.moan,
    "hum": ambient.hum,
    "self-noise": ambient.self_noise,
    "hybrid": hybrid,
}
FAMILIES = SURFACE | UNDERWATER | UNCERTAIN


def draw(family: str, rng: Generator) -> Source:
    """One random member of a family."""
    return FAMILIES[family](rng)
