"""An echo, classified and placed by its platform's navigation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from halocline.arrays import wrap_deg
from halocline.classify.echo import EchoModel
from halocline.errors import InputError
from halocline.events import Echo, Event, Fault, Mass, Platform
from halocline.evidence.masses import VACUOUS
from halocline.localisation.ownship import OwnPosition, OwnShip
from halocline.sonar import mounting

SPEED_M_S = 4.0
"""The standard deviation of a target's speed, along the line of sight and across it."""
RANGE_SD_M = 15.0
"""A sonar may take any highlight of a hull for its range."""


@dataclass(slots=True, kw_only=True)
class EchoDetection(Event):
    """A range, a bearing and a mass."""

    platform: Platform
    bearing_deg: float
    bearing_sd_deg: float
    relative: bool
    """There is no heading, so the bearing runs from the bow."""
    range_m: float
    mass: Mass
    heading_deg: float | None
    fix: OwnPosition | None

    def spread_deg(self, time: float) -> float:
        """The error of the bearing, which grows as the target moves on."""
        return math.hypot(self.bearing_sd_deg, math.degrees(math.atan2(SPEED_M_S * (time - self.time), self.range_m)))

    def range_sd_m(self, time: float) -> float:
        """It grows likewise."""
        return math.hypot(RANGE_SD_M, SPEED_M_S * (time - self.time))

    def miss(self, time: float, bearing_deg: float, sd_deg: float, range_m: float | None) -> float:
        """How far a later measurement lies from this one, in standard deviations."""
        across = wrap_deg(bearing_deg - self.bearing_deg) / math.hypot(self.spread_deg(time), sd_deg, 0.1)
        along = (
            0.0
            if range_m is None
            else (range_m - self.range_m) / math.hypot(RANGE_SD_M, 2 * SPEED_M_S * (time - self.time))
        )
        return math.hypot(across, along)


def detect(echo: Echo, model: EchoModel, platform: Platform, navigation: OwnShip) -> Iterator[Event]:
    """An EchoDetection. One that cannot be classified still has its place, and comes after a Fault that says why."""
    mass: Mass = tuple(VACUOUS.tolist())
    try:
        if {echo.samples.shape[1], 1 if echo.ping is None else echo.ping.shape[1]} != {1}:
            raise InputError("an echo and its ping have one channel each: that of the beam on the target")
        mass = model.mass(echo.samples[:, 0], echo.rate_hz, None if echo.ping is None else echo.ping[:, 0])
    except InputError as error:
        yield Fault.of(echo, "bad_echo", f'Platform "{echo.platform}": {error}. Only its bearing and range are used.')
    heading = navigation.heading(echo.time + 0.5)
    bearing_deg = echo.bearing_deg
    turn_sd_deg = 0.0
    if echo.relative:
        bearing_deg = float(mounting.bearings_deg(platform, bearing_deg)) + (heading[0] if heading else 0.0)
        turn_sd_deg = math.hypot(platform.heading_sd_deg, heading[1]) if heading else 0.0
    yield EchoDetection(
        time=echo.time,
        source=echo.source,
        received=echo.received,
        platform=platform,
        bearing_deg=(bearing_deg + 360) % 360,
        bearing_sd_deg=math.hypot(echo.bearing_sd_deg, turn_sd_deg),
        relative=echo.relative and not heading,
        range_m=echo.range_m,
        mass=mass,
        heading_deg=heading[0] if heading else None,
        fix=navigation.fix(echo.time),
    )
