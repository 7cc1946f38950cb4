"""Calibrates one platform: its wiring from the sound, the rest of its build from ships, and then its own noise."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from halocline.arrays import Floats, Ints
from halocline.calibration import estimates
from halocline.calibration.alignment import Alignment, stated_mount_deg
from halocline.calibration.array import SurveyedArray
from halocline.calibration.estimates import Aligned, Estimate
from halocline.calibration.machines import OwnNoise, own_noise
from halocline.calibration.survey import BLOCK_S, Survey, survey
from halocline.config import MAX_MACHINES, Config, PlatformConfig
from halocline.errors import InputError
from halocline.sonar import geometry, mounting, wiring
from halocline.sonar.wiring import Verdict, Wiring

WIRING_BLOCKS = 24
MAX_RIVALS = 3
MAX_SCATTER_DEG = 2.2
"""Arrivals that only happen to lie near ships, as fixed noise may near a lane, fill the gate and scatter by 3°."""
SURE = 0.98
"""The probability from which a match of arrivals to ships is believed. One ship seldom gives it, and three do."""


@dataclass
class Calibration:
    platform: PlatformConfig
    seconds: int
    wiring: Wiring
    """Of all the elements. One that is unconnected has the sign 0."""
    verdict: Verdict
    """What the sound alone says."""
    sighted: int = 0
    """Ships under way within reach."""
    heard: list[int] = field(default_factory=list)
    scatter_deg: float | None = None
    headings_deg: Floats = field(default_factory=lambda: np.empty(0))
    """On which ships were heard."""
    bearing_sd_deg: float | None = None
    """What is left of the error of a bearing on those headings."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """By config key, but `gains` are sensitivities in dB. A key that is missing is not determined."""
    machines: list[OwnNoise] = field(default_factory=list)

    def changes(self) -> dict[str, Any]:
        """The config keys to set."""
        keys = self._array_changes()
        stated_m = [list(place_m) for place_m in self.platform.machines_m]
        corrected = self.corrected()
        # A machine that is stated in the wrong place does more harm than one that the service must find.
        placed = [each for each in self.machines if each.ranged and not each.stated]
        found_m = [(each.place_m(corrected).round(2) + 0).tolist() for each in placed]
        if found_m and len(stated_m) < MAX_MACHINES:
            keys["machines_m"] = (stated_m + found_m)[:MAX_MACHINES]
        return keys

    def corrected(self) -> PlatformConfig:
        """The platform with its array as it was found to be."""
        keys = {key: tuple(value) if isinstance(value, list) else value for key, value in self._array_changes().items()}
        return self.platform.model_copy(update=keys)

    def _array_changes(self) -> dict[str, Any]:
        platform = self.platform
        changed = {key: each.value for key, each in self.estimates.items() if each.changed}
        factors = np.array(platform.gains or [1.0] * platform.width)
        factors = factors[list(self.wiring.order)] * self.wiring.signs * 10 ** (-changed.pop("gains", 0) / 20)
        keys: dict[str, Any] = {}
        if self.wiring.order != tuple(range(platform.width)):
            keys["channels"] = [(platform.channels or range(platform.width))[each] for each in self.wiring.order]
        if tuple(factors) != (platform.gains or (1.0,) * platform.width):
            keys["gains"] = [float(f"{factor:.3g}") + 0 for factor in factors]
        return keys | {key: (value.round(1) + 0).tolist() for key, value in changed.items()}


def refusal(platform: PlatformConfig) -> str | None:
    """Why a platform cannot be calibrated."""
    if not platform.recorded:
        return "it has no recorded `audio`. Record it while it turns a circle each way among ships on AIS"
    if len(platform.elements_m) < 2:
        return "it is no array, since it lists no two `elements_m`"
    if not geometry.has_bearing(np.array(platform.elements_m) @ mounting.rotation(stated_mount_deg(platform)).T):
        return "it is a vertical line, which gives no bearing. `halocline check` tests its wiring"
    if len(wiring.parts(platform.elements_m, platform.gains)) != 1:
        low_m, high_m = wiring.SIZES_M
        return f"only arrays of 2 to {wiring.MAX_ELEMENTS} elements, {low_m:g} to {high_m:g} m across, can be fitted"
    return None


def calibrate(config: Config, platform: PlatformConfig) -> Calibration:
    if reason := refusal(platform):
        raise InputError(f'Platform "{platform.id}" cannot be calibrated: {reason}.')
    result = _calibrate_array(config, platform)
    result.machines = own_noise(config, result.corrected())
    return result


def _calibrate_array(config: Config, platform: PlatformConfig) -> Calibration:
    (used,) = wiring.parts(platform.elements_m, platform.gains)
    data = survey(config, platform, used)
    elements_m = np.array(platform.elements_m)[used]
    sample = data.matrices[:: -(-len(data.matrices) // WIRING_BLOCKS)]
    verdict = wiring.judge(sample, BLOCK_S, data.bands, elements_m, platform.sound_speed_m_s)
    whole = verdict.among(Wiring.stated(platform.width), used)
    result = Calibration(platform, BLOCK_S * len(data.matrices), whole.wiring, whole)
    result.sighted = len(set(data.sightings["mmsi"]))
    if not result.sighted:
        return result

    live = np.flatnonzero(verdict.wiring.signs)
    array = SurveyedArray(data, platform, elements_m[live], live)
    wirings = [_among(each, live) for each in (verdict.wiring, *verdict.rivals[:MAX_RIVALS])]
    found = _fit(data, platform, array, wirings)
    if found and not verdict.order_known and (steered := array.steered(found[0], found[1].solution)) != found[0]:
        found = _fit(data, platform, array, [steered])
    if found is None:
        return result

    mended, aligned = found
    result.wiring = Verdict(mended).among(whole.wiring, used[live]).wiring
    sightings = data.sightings[aligned.solution.rows]
    result.heard = sorted(set(sightings["mmsi"].tolist()))
    result.scatter_deg = aligned.solution.scatter_deg
    result.headings_deg = data.attitude_deg[sightings["block"], 0]
    result.bearing_sd_deg = aligned.bearing_sd_deg
    result.estimates = aligned.estimates
    placed = np.zeros((2, platform.width))
    placed[:, used[live]] = array.gains_db(mended, aligned.solution)
    if gains := estimates.gains(*placed):
        result.estimates["gains"] = gains
    return result


def _fit(
    data: Survey, platform: PlatformConfig, array: SurveyedArray, wirings: list[Wiring]
) -> tuple[Wiring, Aligned] | None:
    match = array.match(wirings)
    if match.probability < SURE or not len(match.heard):
        return None
    aligned = estimates.align(Alignment(data, platform, array.elements_m, match), platform)
    if aligned is None or aligned.solution.scatter_deg > MAX_SCATTER_DEG:
        return None
    return match.wiring, aligned


def _among(whole: Wiring, live: Ints) -> Wiring:
    """The wiring of the live channels alone."""
    order = np.searchsorted(live, np.take(whole.order, live))
    return Wiring(tuple(order.tolist()), tuple(np.take(whole.signs, live).tolist()))
