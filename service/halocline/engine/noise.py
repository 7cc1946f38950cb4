"""A scan's own noise and sectors of noise, as the picture shows them."""

from collections.abc import Sequence
from math import inf

from halocline.arrays import wrap_deg
from halocline.engine.explanation import known
from halocline.events import NoiseSource, Scan
from halocline.picture import Noise

SAME_NOISE_DEG = 2.0  # well within any array's beam


def shown_noise(scan: Scan) -> list[Noise]:
    return [
        Noise(
            platform=scan.platform,
            kind=source.kind,
            bearing_deg=round(float(source.bearing_deg) % 360, 2) % 360,
            bearing_relative=scan.relative,
            width_deg=round(float(source.width_deg), 1),
            level_db=known(source.level_db, 1),
            range_m=known(source.range_m, 2),
        )
        for source in _distinct(scan.noise)
    ]


def _distinct(noise: Sequence[NoiseSource]) -> list[NoiseSource]:
    """A machine may be fitted as several sources in one direction, of which the loudest is kept. Sectors come last."""
    own: list[NoiseSource] = []
    for source in sorted(noise, key=lambda each: inf if each.level_db is None else -each.level_db):
        apart_deg = (abs(wrap_deg(source.bearing_deg - each.bearing_deg)) for each in own)
        if source.kind == "own" and min(apart_deg, default=inf) > SAME_NOISE_DEG:
            own.append(source)
    return [*own, *(each for each in noise if each.kind != "own")]
