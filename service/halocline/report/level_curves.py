"""How a craft's level at one hydrophone may rise and fall: a vessel's with its AIS, and any other's in a straight pass.

Each curve is a signal in dB against the background. They have the shape (times, curves).
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import find_peaks
from scipy.special import expit

from halocline.arrays import Floats
from halocline.evidence.detection_probability import ABSORPTION_DB_M
from halocline.evidence.likelihood import SPREADING_DB, density
from halocline.geodesy import KNOT_M_S
from halocline.report.soundscape import Soundscape
from halocline.report.traffic import MARGIN_S, Transit
from halocline.simulator.vessels import jomopans_db

REFERENCES_KN = {30: 6.4, 31: 3.7, 32: 3.7, 52: 3.7, 35: 11.1, 36: 10.6, 37: 10.6}
REFERENCES_KN |= {code: kn for tens, kn in ((60, 9.7), (70, 13.9), (80, 12.4)) for code in range(tens, tens + 10)}
USUAL_KN = 12.0
"""The reference speeds of the JOMOPANS-ECHO source model, by AIS ship type, and for any other type."""
SPEED_SHARES = (0.35, 2.5)
"""Of the reference speed. At rest, generators still run."""
MIDDLE_HZ = 600.0
USUAL_NOISE_DB = 70.0
"""The sea's, in dB re 1 µPa²/Hz at MIDDLE_HZ."""
BLUR_M = 150.0
"""No range counts as less than this, for the depth of water and the way that a ship makes in a minute."""
BEYOND_S = 1800.0
"""A ship may be heard for so long outside the area that its AIS covers."""
ABSENT_DB = -200.0

OFFSETS_DB = np.arange(-30.0, 31.0, 3.0)
"""How much louder than predicted a vessel may be."""
SOURCE_SD_DB = 7.0
SITE_SD_DB = 10.0
"""Ships differ from the model by the first, and sites from the usual one by the second."""
ODD_SHARE = 0.05
ODD_SD_DB = 18.0
"""Some ships are nothing like what their AIS says."""
SPREADINGS_DB = np.array([12.0, 18.0, 24.0, 32.0])
SPREADING_SD_DB = 10.0
PIVOT_M = 3000.0
"""The loss to each tenfold range: from a duct's to that of a source near its image in the surface. The laws meet at
PIVOT_M."""
VESSEL_CURVES = OFFSETS_DB.size * SPREADINGS_DB.size

CORRELATION_S = 400.0
"""The time constant of a level's error."""
LOUDER_DB = 4.0
"""A curve that passes so far over a minute's level is half refuted."""
LEAST_LIKELIHOOD = 0.003

PASS_WIDTHS_S = np.geomspace(25, 1600, 7)
PASS_SHIFTS = np.linspace(-0.5, 0.5, 7)
"""Of a pass: its closest range over its speed; and its time from the peak, in steps between recorded minutes."""
PASS_CURVES = PASS_WIDTHS_S.size * PASS_SHIFTS.size
PEAK_DB = 2.0
EDGE_STEP_S = 600.0


class Site(NamedTuple):
    """How much louder than predicted its ships are, and the deviation of that."""

    gain_db: float = 0.0
    sd_db: float = SITE_SD_DB

    @classmethod
    def of(cls, offsets_db: list[float]) -> "Site":
        """From some ships' offsets, by the normal model: precisions add, and weigh the means."""
        precision = len(offsets_db) / SOURCE_SD_DB**2 + 1 / SITE_SD_DB**2
        return cls(sum(offsets_db) / SOURCE_SD_DB**2 / precision, precision**-0.5)


def predicted_db(transit: Transit, times: Floats, sound: Soundscape) -> Floats:
    """The sonar equation: source level - transmission loss - noise. Shape (times,)."""
    reference_kn = REFERENCES_KN.get(transit.details.ship_type or 0, USUAL_KN)
    shares = np.nan_to_num(transit.speeds_kn(times) / reference_kn, nan=1).clip(*SPEED_SHARES)
    at_reference_db = jomopans_db(np.array(MIDDLE_HZ), reference_kn, transit.length_m, reference_kn, cargo=False)
    range_m = _range_m(transit, times)
    loss_db = SPREADING_DB * np.log10(range_m) + ABSORPTION_DB_M * range_m
    noise_db = USUAL_NOISE_DB + np.interp(times, sound.times, sound.weather_db)
    present = (times >= transit.first - BEYOND_S) & (times <= transit.last + BEYOND_S)
    return np.where(present, at_reference_db + 60 * np.log10(shares) - loss_db - noise_db, ABSENT_DB)


def vessel_curves_db(transit: Transit, times: Floats, sound: Soundscape, site: Site) -> Floats:
    """One for each spreading law and offset."""
    steeper_db = np.outer(np.log10(_range_m(transit, times) / PIVOT_M), SPREADINGS_DB - SPREADING_DB)
    spread_db = predicted_db(transit, times, sound)[:, None] + site.gain_db - steeper_db
    return np.asarray((spread_db[:, :, None] + OFFSETS_DB).reshape(len(times), VESSEL_CURVES))


def vessel_priors(transit: Transit, times: Floats, sound: Soundscape, site: Site) -> Floats:
    """Of each of its curves, given that in no minute about those times it was louder than the sea as a whole."""
    usual = density(OFFSETS_DB, np.hypot(SOURCE_SD_DB, site.sd_db))
    by_offset = (1 - ODD_SHARE) * usual + ODD_SHARE * density(OFFSETS_DB, np.array(ODD_SD_DB))
    priors = np.outer(density(SPREADINGS_DB - SPREADING_DB, np.array(SPREADING_SD_DB)), by_offset).ravel()

    around = slice(*np.searchsorted(sound.times, [times[0] - MARGIN_S, times[-1] + MARGIN_S]))
    curves_db = vessel_curves_db(transit, sound.times[around], sound, site)
    over_db = with_background_db(curves_db) - sound.excess_db[around, None]
    independent = 1 - np.exp(-np.diff(sound.times[around], prepend=-np.inf) / CORRELATION_S)
    log_likelihood = independent @ np.log(expit(LOUDER_DB - over_db) + LEAST_LIKELIHOOD)
    priors *= np.exp(log_likelihood - log_likelihood.max())
    return np.asarray(priors / priors.sum())


def pass_curves_db(times: Floats, excess_db: Floats) -> Floats:
    """PASS_CURVES through each peak of the level.

    At the speed v and the closest range d, range² is in proportion to (d / v)² + (t - t₀)².
    """
    peaks = find_peaks(np.r_[0, excess_db, 0], prominence=PEAK_DB)[0] - 1
    steps_s = np.diff(times, prepend=times[0] - EDGE_STEP_S, append=times[-1] + EDGE_STEP_S)
    closest = times[peaks, None] + np.outer(np.maximum(steps_s[peaks], steps_s[peaks + 1]), PASS_SHIFTS)
    squared = PASS_WIDTHS_S**2 + (times[:, None, None, None] - closest[..., None]) ** 2
    losses_db = SPREADING_DB / 2 * np.log10(squared / squared[peaks, np.arange(len(peaks))])
    return np.asarray((signal_db(excess_db[peaks])[:, None, None] - losses_db).reshape(len(times), -1))


def with_background_db(signals_db: Floats) -> Floats:
    """The excess of a signal and the background together."""
    return np.asarray(10 * np.log10(1 + 10 ** (signals_db / 10)))


def signal_db(excess_db: Floats) -> Floats:
    """The inverse of that."""
    return np.asarray(10 * np.log10(10 ** (excess_db / 10) - 1))


def _range_m(transit: Transit, times: Floats) -> Floats:
    """Beyond the ends of its AIS, it goes straight away."""
    beyond_s = abs(times - times.clip(transit.first, transit.last))
    run_m = np.nan_to_num(transit.speeds_kn(times)) * KNOT_M_S * beyond_s
    return np.asarray(np.hypot(abs(transit.offsets_m(times)) + run_m, BLUR_M))
