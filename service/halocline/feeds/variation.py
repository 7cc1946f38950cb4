"""Magnetic variation by the World Magnetic Model."""

from collections.abc import Callable
from functools import cache, lru_cache

from pygeomag import GeoMag

from halocline.feeds.timestamps import DAY_S

YEAR_S = 365.25 * DAY_S
MODEL_YEARS = (2010, 2029)  # of the editions that pygeomag has. Outside them, the nearest is extrapolated
MOST_EXTRAPOLATED_YEARS = 15
MODEL_EVERY_S = 3600.0  # along a track

Locate = Callable[[float], tuple[float, float] | None]
"""Roughly where a platform is at a time by its other sources, for a compass that has no positions beside it."""


def nowhere(time: float) -> None:
    return None


def model_variation_deg(lat: float, lon: float, time: float) -> float:
    """East positive, at sea level. Rounding the place and the time costs far less than the model's error of 0.3°."""
    return _variation_deg(round(lat, 1), round(lon, 1), round(1970 + time / YEAR_S, 1))


@lru_cache(maxsize=1024)
def _variation_deg(lat: float, lon: float, year: float) -> float:
    covered = min(max(year, MODEL_YEARS[0]), MODEL_YEARS[1])
    year = min(max(year, covered - MOST_EXTRAPOLATED_YEARS), covered + MOST_EXTRAPOLATED_YEARS)
    return float(_model(int(covered)).calculate(lat, lon, 0, year, allow_date_outside_lifespan=True).d)


@cache
def _model(year: int) -> GeoMag:
    return GeoMag(base_year=year)
