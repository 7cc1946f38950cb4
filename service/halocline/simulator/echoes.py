"""Echoes of an LFM ping, from a highlight model: a body is a few points, each of which faces some way.

Aspect is the direction of the sonar as seen from the target, clockwise from its bow.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft

from halocline.arrays import Complexes, Floats, wrap_deg
from halocline.picture import Label
from halocline.simulator.ambient import wenz_db
from halocline.simulator.propagation import phasors
from halocline.sonar.matched_filter import SOUND_SPEED_M_S, sweep

RATE_HZ = 100_000
BAND_HZ = (15_000.0, 35_000.0)
PING_S = 0.1
RECORD = 60_000
"""Samples in one record, as in the paper."""
SKIRT_HZ = 2000.0
"""Beyond the band by this much, the ping has no energy worth shaping."""

SIZE_SPREAD = 0.2
"""Bodies of one class differ in length, and apart from that in beam, by up to this share."""
PLACE_SD = 0.015
"""Of the length: how far each highlight lies from its place in the design."""
STRENGTH_SD_DB = 2.5
SHADOW_DB = -18.0
FLASH_DEG = 15.0
"""So much is left of a highlight that faces away, but nothing of a flash: one whose lobe is as narrow as this."""
TEXTURE = 4.0
"""The shape of the K distribution of the reverberation: a patchy bottom."""


class Highlight(NamedTuple):
    forward_m: float
    starboard_m: float
    strength_db: float
    facing_deg: float = 0.0
    lobe_deg: float = np.inf
    """The standard deviation of its lobe, in amplitude."""
    slope: float = 0.0
    """Amplitude grows with frequency to this power: 1 for a plate, 1/2 a cylinder, 0 a sphere, -1/2 an edge."""
    late_m: float = 0.0
    """A wave that runs round a shell comes back as if from so much further off."""


def _both_sides(highlight: Highlight) -> tuple[Highlight, Highlight]:
    return highlight, highlight._replace(starboard_m=-highlight.starboard_m, facing_deg=-highlight.facing_deg)


class Design(NamedTuple):
    kind: Label
    speeds_m_s: tuple[float, float]
    highlights: tuple[Highlight, ...]


DESIGNS = {
    "single-screw": Design(  # a full-bodied trawler or coaster, 42 m by 9 m
        "surface",
        (0.0, 7.0),
        (
            Highlight(21, 0, 0, 0, 110),  # bulbous bow
            *_both_sides(Highlight(12, 4.2, -2, 55, 25)),  # shoulders
            *_both_sides(Highlight(0, 4.5, 9, 90, 4, 0.5)),  # the flash of the side
            *_both_sides(Highlight(-9, 4.2, -4, 115, 35, -0.5)),  # ends of the bilge keels
            Highlight(-18, 0, 1, 180, 130),  # screw
            Highlight(-20.5, 0, -3, 180, 130, -0.5),  # rudder
        ),
    ),
    "twin-screw": Design(  # a patrol or work boat with a transom, 30 m by 7 m
        "surface",
        (0.0, 10.0),
        (
            Highlight(15, 0, -4, 0, 110, -0.5),  # stem
            Highlight(4, 0, -5),  # sounder's fairing
            *_both_sides(Highlight(0, 3.5, 9, 90, 4, 0.5)),
            *_both_sides(Highlight(-10, 2, -5, slope=0.5)),  # shaft brackets
            *_both_sides(Highlight(-12.5, 2, -1, 170, 130)),  # screws
            *_both_sides(Highlight(-14.3, 2, -6, 170, 130, -0.5)),  # rudders
            Highlight(-15, 0, 4, 180, 10, 1),  # transom
        ),
    ),
    "uuv": Design(  # a torpedo-shaped vehicle, 4.5 m by 0.53 m
        "underwater",
        (0.5, 2.5),
        (
            Highlight(2.2, 0, -17, 0, 100),  # nose
            *_both_sides(Highlight(0, 0.27, -4, 90, 3, 0.5)),
            *_both_sides(Highlight(0, 0.27, -14, 90, 20, late_m=0.35)),  # the shell rings
            Highlight(0.8, 0, -22, slope=-0.5),  # joint between sections
            Highlight(-1.1, 0, -20, slope=0.5),  # mast
            Highlight(-2.1, 0, -17, 180, 130),  # fins and screw
        ),
    ),
}


@dataclass(frozen=True)
class Conditions:
    """Both ratios compare power over the echo's duration and the whole sampled band, before any filtering."""

    snr_db: float = -25.0
    srr_db: float = -10.0
    noise: Literal["white", "sea"] = "white"
    """The sea's noise follows Wenz's curves, which put 11 dB less of it in the ping's band."""


class Parts(NamedTuple):
    """One record, in its three parts. The echo lies in `span`."""

    echo: Floats
    noise: Floats
    reverberation: Floats
    span: slice

    @property
    def samples(self) -> Floats:
        return self.echo + self.noise + self.reverberation


@cache
def ping() -> Floats:
    return sweep(*BAND_HZ, PING_S, RATE_HZ)


def body(name: str, rng: Generator, spread: float = SIZE_SPREAD) -> list[Highlight]:
    """One member of a class."""
    highlights = DESIGNS[name].highlights
    along, across = rng.uniform(1 - spread, 1 + spread, 2)
    place_sd_m = PLACE_SD * np.ptp([each.forward_m for each in highlights])
    return [
        each._replace(
            forward_m=along * rng.normal(each.forward_m, place_sd_m),
            starboard_m=across * each.starboard_m,
            strength_db=rng.normal(each.strength_db, STRENGTH_SD_DB),
        )
        for each in highlights
    ]


def rock(rng: Generator) -> list[Highlight]:
    """Or a mooring, or one large animal: a point, perhaps with a few weaker ones close by."""
    return [
        Highlight(rng.normal(0, 0.15), rng.normal(0, 0.15), -8 * n * rng.random()) for n in range(rng.integers(1, 4))
    ]


def school(rng: Generator) -> list[Highlight]:
    """Fish, or a patch of bubbles."""
    return [
        Highlight(forward_m, starboard_m, 0) for forward_m, starboard_m in rng.normal(0, rng.uniform(0.7, 10), (60, 2))
    ]


def encounter(name: str, aspect_deg: float, conditions: Conditions, rng: Generator) -> Parts:
    """A new member of a class, under way at a speed of its own."""
    closing_m_s = rng.uniform(*DESIGNS[name].speeds_m_s) * np.cos(np.radians(aspect_deg))
    return record(body(name, rng), aspect_deg, closing_m_s, conditions, rng)


def record(
    highlights: list[Highlight], aspect_deg: float, closing_m_s: float, conditions: Conditions, rng: Generator
) -> Parts:
    """The echo, of unit power, somewhere in a record of noise and reverberation."""
    forward_m, starboard_m, strength_db, facing_deg, lobe_deg, slope, late_m = np.array(highlights).T
    aspect = np.radians(aspect_deg)
    range_m = late_m - forward_m * np.cos(aspect) - starboard_m * np.sin(aspect)
    lobe = np.exp(-0.5 * (wrap_deg(aspect_deg - facing_deg) / lobe_deg) ** 2)
    lobe = np.maximum(lobe, (lobe_deg > FLASH_DEG) * 10 ** (SHADOW_DB / 20))
    delay_s = 2 * (range_m - range_m.min()) / SOUND_SPEED_M_S

    squeeze = (SOUND_SPEED_M_S + closing_m_s) / (SOUND_SPEED_M_S - closing_m_s)
    sent = sweep(BAND_HZ[0] * squeeze, BAND_HZ[1] * squeeze, PING_S / squeeze, RATE_HZ)
    length = len(sent) + int(delay_s.max() * RATE_HZ)
    size = fft.next_fast_len(length, real=True)
    hz = fft.rfftfreq(size, 1 / RATE_HZ).astype(np.float32)
    band = (hz > BAND_HZ[0] - SKIRT_HZ) & (hz < BAND_HZ[1] + SKIRT_HZ)
    turns = rng.random((len(highlights), 1)) - np.outer(delay_s, hz[band])
    colours = (hz[band] / np.float32(np.mean(BAND_HZ))) ** slope[:, None].astype(np.float32)
    response = np.zeros(len(hz), np.complex64)
    response[band] = (lobe * 10 ** (strength_db / 20)).astype(np.float32) @ (colours * phasors(2 * np.pi * turns))

    start = int(rng.integers(RECORD // 10, RECORD - RECORD // 10 - length))
    span = slice(start, start + length)
    echo = np.zeros(RECORD, np.float32)
    echo[span] = fft.irfft(fft.rfft(sent, size) * response, size)[:length]
    return Parts(
        _at_level(echo, span, 0.0),
        _at_level(_noise(conditions.noise, rng), span, -conditions.snr_db),
        _at_level(_reverberation(rng), span, -conditions.srr_db),
        span,
    )


def _at_level(signal: Floats, span: slice, level_db: float) -> Floats:
    return signal * np.float32(10 ** (level_db / 20) / np.sqrt(np.mean(signal[span] ** 2)))


def _noise(colour: str, rng: Generator) -> Floats:
    white = rng.standard_normal(RECORD, np.float32)
    noise: Floats = white if colour == "white" else fft.irfft(fft.rfft(white) * _sea_gains())
    return noise


@cache
def _sea_gains() -> Floats:
    hz = fft.rfftfreq(RECORD, 1 / RATE_HZ)
    gains: Floats = ((hz >= 10) * 10 ** (wenz_db(np.maximum(hz, 10), 6.0, 0.5) / 20)).astype(np.float32)
    return gains


def _reverberation(rng: Generator) -> Floats:
    """The ping, from countless scatterers whose strength changes every 0.75 m."""
    patches = np.sqrt(rng.gamma(TEXTURE, size=RECORD // 100)).astype(np.float32)
    sound: Floats = fft.irfft(
        fft.rfft(rng.standard_normal(RECORD, np.float32) * patches.repeat(100)) * _ping_spectrum()
    )
    return sound


@cache
def _ping_spectrum() -> Complexes:
    spectrum: Complexes = fft.rfft(ping(), RECORD)
    return spectrum
