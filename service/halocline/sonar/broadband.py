"""Finds the directions of broadband sources by fitting them to the array's covariance.

Each band's covariance R is matched by noise plus one plane wave for each source,

    R ≈ Σ nᵢ Γᵢ + Σ pₖ aₖ aₖᴴ,

in least squares after whitening by R itself. What the fit leaves is scanned with MVDR beams, and its
strongest peak becomes one more source. So a side lobe is never a source: the fit has explained it.
Whitening also makes every figure a share of a beam's output, whose spread under noise is 1/√(time × bandwidth)
at any level or colour of the sea. That is what holds the false-alarm rate constant.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import j0

from halocline.arrays import Bools, Complexes, Floats
from halocline.sonar import geometry
from halocline.sonar.covariance import Bands
from halocline.sonar.geometry import adjoint

LOADING = 0.01
"""Diagonal loading, as a share of the trace. It is the tolerance for an array that is not quite as described."""
FALSE_ALARM_SIGMAS = 4.5
MIN_SHARE = 0.07
"""No sea is quite diffuse. A source must make this share of its own beam, however long the band."""
HOLD = 0.6
"""A source that a track expects is kept down to this share of the threshold."""
TONE_SIGMAS, MIN_TONE_SHARE = 2.7, 0.45
TONE_EXCESS = 0.3
"""A source with no continuum counts once its bands pass the share above by this much in all: one strong tone."""
RESOLVED = 0.8
"""Plane waves that correlate better than this, in power over all bands, may be one source on a faulty array.
So the fainter of two such starts no track, though it keeps one."""
SAME_SOURCE = 0.97
CALIBRATION = 0.12
"""No direction is known better than this share of the resolution, however loud its source."""
RADIAL_SD, VERTICAL_SD = 0.05, 0.15
"""How far a direction strays from the horizon, through multipath, depth and a wrong sound speed."""
FAINT_DB = 12.0
"""A source this much fainter than another is doubted in the two cases below."""
STEEP_COSINE = 0.968
"""A source 15° off the horizon is close, and its echoes off the bottom are steeper still and fit no bearing."""
MISFIT, CLEAR = 1.3, 2.5
"""When the fit leaves this many times the sampling noise, the array is not as described: only clear sources count."""
REACH, SETTLED = 0.2, 0.06
"""As shares of the resolution: the longest step, which is a loud source's peak, and one too short to refit for."""
MAX_STEPS = 6
MAX_SOURCES = 32


@dataclass(frozen=True)
class Sources:
    directions: Floats
    """Shape (sources, 3), in the level frame."""
    sd_deg: Floats
    """The scatter from one second to the next."""
    bias_deg: Floats
    """The likely error that stays: from calibration, and from elevation when a flat array is tilted."""
    strength: Floats
    """In units of the threshold for a new contact."""
    level_db: Floats


class Aperture:
    """What follows from one attitude of an array, whatever it hears."""

    def __init__(self, elements_m: Floats, bands: Bands, sound_speed_m_s: float) -> None:
        self.elements_m = elements_m
        self.bands = bands
        self.sound_speed_m_s = sound_speed_m_s
        self.wavenumbers = 2 * np.pi * bands.centres_hz / sound_speed_m_s
        self.axis_deg = geometry.line_axis_deg(elements_m)

        spread_m2 = np.square(elements_m[:, :2]).sum(axis=1).mean() / (2 if self.axis_deg is None else 1)
        self.resolution_rad = min(1.0, np.sqrt((1 - RESOLVED) / (np.square(self.wavenumbers).mean() * spread_m2)))
        self.grid_deg = np.linspace(0, 360, int(np.clip(5 * np.pi / self.resolution_rad, 120, 720)), endpoint=False)

        phase = self.wavenumbers[:, None, None] * geometry.spacings_m(elements_m)
        across = self.wavenumbers[:, None, None] * geometry.spacings_m(elements_m[:, :2])
        white = np.broadcast_to(np.eye(len(elements_m)), phase.shape)
        self.noise = np.stack([white, np.sinc(phase / np.pi), j0(across)], axis=1).astype(np.complex64)
        """Γ for noise in each element alone, from all round, and from the horizon. Shape (bands, 3, n, n)."""

    @cached_property
    def grid(self) -> Complexes:
        return self.steering(geometry.directions(self.grid_deg))

    def steering(self, directions: Floats) -> Complexes:
        return geometry.steering(self.wavenumbers, self.elements_m, directions)

    def strength(self, shares: Floats) -> Floats:
        """From shares of beams in each band (bands, n), as continuum or as tones, in units of the threshold."""
        threshold = max(MIN_SHARE, FALSE_ALARM_SIGMAS / (self.bands.count * self.bands.width_hz) ** 0.5)
        tone_share = max(MIN_TONE_SHARE, TONE_SIGMAS / self.bands.width_hz**0.5)
        tones = np.maximum(shares - tone_share, 0).sum(axis=0)
        strength: Floats = np.maximum(shares.mean(axis=0) / threshold, np.minimum(tones / TONE_EXCESS, 1 + tones / 10))
        return strength

    def likeness(self, first: Floats, second: Floats) -> Floats:
        """How alike plane waves from two sets of directions look, from 0 to 1. Shape (first, second)."""
        overlap = adjoint(self.steering(first)) @ self.steering(second)
        likeness: Floats = _power(overlap).mean(axis=0) / len(self.elements_m) ** 2
        return likeness


class WhitenedCovariance:
    """One second's covariances, whitened."""

    def __init__(self, aperture: Aperture, covariance: Complexes) -> None:
        self.aperture = aperture
        self.identity = np.eye(covariance.shape[1], dtype=np.complex64)
        self.power = np.einsum("bii->b", covariance).real + np.float32(1e-30)
        loaded = covariance / self.power[:, None, None] + np.float32(LOADING) * self.identity
        self.whitener = _inverse_root(loaded)

    @cached_property
    def noise(self) -> Complexes:
        """The aperture's, whitened."""
        bands, kinds, elements, _ = self.aperture.noise.shape
        half = self.aperture.noise.reshape(bands, -1, elements) @ adjoint(self.whitener)
        return self.whitener[:, None] @ half.reshape(bands, kinds, elements, elements)

    @cached_property
    def beams(self) -> Complexes:
        """Whitened steering vectors of the grid. Shape (bands, elements, bearings)."""
        return self.whitener @ self.aperture.grid

    @cached_property
    def beam_gain(self) -> Floats:
        return _inner(self.beams, self.beams)

    def waterfall_db(self) -> Floats:
        """MVDR power at each bearing of the grid, averaged in dB over bands, above its lower quartile."""
        power_db = -10 * np.log10(self.beam_gain).mean(axis=0)
        above: Floats = power_db - np.quantile(power_db, 0.25)
        return above


class CovarianceFit:
    """The powers of the noise and of sources at given directions, and what they leave unexplained."""

    def __init__(self, field: WhitenedCovariance, directions: Floats) -> None:
        self.field, self.directions = field, directions
        self.steering = field.aperture.steering(directions)
        self.waves = field.whitener @ self.steering
        bands, elements, sources = self.waves.shape

        columns = self.waves.swapaxes(1, 2)
        parts = np.concatenate([field.noise, columns[..., :, None] * columns.conj()[..., None, :]], axis=1)
        flat = parts.reshape(bands, -1, elements**2).view(np.float32)
        norm = np.sqrt(np.einsum("bpi,bpi->bp", flat, flat))
        gram = flat @ flat.swapaxes(1, 2) / (norm[:, :, None] * norm[:, None, :])
        inverse = np.linalg.inv(gram + 1e-3 * np.eye(gram.shape[1], dtype=np.float32))
        weights = np.einsum("bpq,bq->bp", inverse, np.einsum("bpii->bp", parts).real / norm)
        # Noise cannot be less than the loading. Left free, a loud source that fits badly would push it there, and
        # what was taken from the noise would come back as sources all round.
        first = parts.shape[1] - sources
        towards = np.einsum("bpq,bq->bp", inverse[:, :, :first], 1 / norm[:, :first])
        lacking = np.maximum(LOADING - (weights / norm)[:, :first].sum(axis=1), 0)
        weights += towards * (lacking / (towards / norm)[:, :first].sum(axis=1))[:, None]
        explained = ((weights / norm)[:, None] @ flat).view(np.complex64).reshape(bands, elements, elements)

        self.residual = field.identity - explained
        self.powers = (weights / norm)[:, first:]
        own_share = (weights / np.sqrt(np.einsum("bpp->bp", inverse)))[:, first:]
        self.strength = field.aperture.strength(own_share)
        """From the share of its beam that only this source can explain."""

    def unexplained(self) -> Floats:
        """The strength of what the fit leaves in each beam of the grid."""
        beams = self.field.beams
        return self.field.aperture.strength(_inner(beams, self.residual @ beams) / self.field.beam_gain)

    @cached_property
    def correction(self) -> tuple[Floats, Floats, Floats]:
        """A Gauss-Newton step for each direction (sources, 3), and each bearing's scatter and bias in degrees."""
        aperture, waves = self.field.aperture, self.waves
        outward = geometry.directions(geometry.bearings_deg(self.directions))
        around = outward[:, [1, 0, 2]] * [-1, 1, 0]
        axes = np.stack([around, outward, np.broadcast_to([0.0, 0.0, 1.0], outward.shape)], axis=1)

        lever = np.einsum("ex,sax->esa", aperture.elements_m, axes).astype(np.float32)
        slopes = self.field.whitener @ (self.steering[..., None] * lever).reshape(*waves.shape[:2], -1)
        slopes = slopes.reshape(*waves.shape, 3)
        gain = _power(waves).sum(axis=1)
        slopes -= waves[..., None] * (np.einsum("bes,besa->bsa", waves.conj(), slopes) / gain[..., None])[:, None]

        weight = np.maximum(self.powers, 0) * aperture.wavenumbers.astype(np.float32)[:, None]
        slopes *= weight[:, None, :, None]
        by_source = slopes.transpose(2, 3, 0, 1).reshape(len(axes), 3, -1)
        pull = (self.residual @ waves).transpose(2, 0, 1).reshape(len(axes), -1, 1)
        scaled = by_source * np.repeat(gain.T, waves.shape[1], axis=1)[:, None]
        snapshots = 2 * aperture.bands.width_hz
        gradient = snapshots * (by_source.conj() @ pull).imag[..., 0]
        information = snapshots * (scaled @ adjoint(by_source)).real

        prior = np.array([aperture.resolution_rad, RADIAL_SD, VERTICAL_SD]) ** -2.0
        strayed = np.einsum("sax,sx->sa", axes, self.directions - outward)
        trust = 1 / (1 + np.einsum("saa->s", information) / 2 * (CALIBRATION * aperture.resolution_rad) ** 2)
        variance = np.linalg.inv(trust[:, None, None] * information + np.diag(prior))
        step = np.einsum("sab,sb,sax->sx", variance, trust[:, None] * gradient - prior * strayed, axes)
        reach = REACH * aperture.resolution_rad
        step *= reach / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), reach)
        scatter = (information[:, 0, 0] + prior[0]) ** -0.5
        return step, np.degrees(2 * scatter), np.degrees(np.sqrt(variance[:, 0, 0]) / 2)


def detect(field: WhitenedCovariance, expected: Floats, search: bool) -> Sources:
    """The sources near the `expected` directions (n, 3), in order of precedence, and any that a search adds."""
    aperture = field.aperture
    fit = _settle(field, expected)
    while search and len(fit.directions) < MAX_SOURCES:
        left = fit.unexplained()
        if len(fit.directions) and left.max() >= HOLD:
            overlap = _power(adjoint(fit.steering) @ aperture.grid).mean(axis=0) / len(aperture.elements_m) ** 2
            left[overlap.max(axis=0) > SAME_SOURCE] = 0
        peak = [int(left.argmax())]
        if left[peak] < HOLD:
            break
        wider = _settle(field, np.concatenate([fit.directions, geometry.directions(aperture.grid_deg[peak])]))
        gained = np.square(wider.strength).sum() > np.square(fit.strength).sum() + 1
        if len(wider.directions) <= len(fit.directions) and not gained:
            break
        fit = wider

    if not len(fit.directions):
        return Sources(fit.directions, *np.empty((4, 0)))
    level_db = 10 * np.log10(np.maximum(fit.powers, 1e-4) * field.power[:, None]).mean(axis=0)
    strength = np.where(_doubtful(fit, level_db), HOLD, fit.strength)
    step, sd_deg, bias_deg = fit.correction
    return Sources(fit.directions + step, sd_deg, bias_deg, strength, level_db)


def _doubtful(fit: CovarianceFit, level_db: Floats) -> Bools:
    """The sources that may be no more than a louder one's fault. They keep a track, but start none."""
    aperture = fit.field.aperture
    over_db = level_db - level_db[:, None]
    beside = (aperture.likeness(fit.directions, fit.directions) > RESOLVED) & (over_db > 0)
    steep = np.linalg.norm(fit.directions[:, :2], axis=1) < STEEP_COSINE
    sampled = 1 - LOADING * _power(fit.field.whitener).sum(axis=2).mean(axis=1)  # the rest is loading, which is exact
    misfit = _power(fit.residual).mean() * aperture.bands.width_hz / max(np.square(sampled).mean(), 1e-6)
    ill_fitted = (misfit > MISFIT) & (fit.strength[:, None] < CLEAR)
    return np.asarray((beside | (steep | ill_fitted) & (over_db > FAINT_DB)).any(axis=1))


def _settle(field: WhitenedCovariance, directions: Floats) -> CovarianceFit:
    """Moves directions to where they fit best, then drops the weakest and repeats, until all that are left count."""
    while True:
        fit = CovarianceFit(field, _distinct(field.aperture, directions))
        if not len(fit.directions):
            return fit
        for _ in range(MAX_STEPS):
            step = fit.correction[0]
            if np.linalg.norm(step, axis=1).max() < SETTLED * field.aperture.resolution_rad:
                break
            fit = CovarianceFit(field, _distinct(field.aperture, fit.directions + step))
        if fit.strength.min() >= HOLD:
            return fit
        directions = np.delete(fit.directions, fit.strength.argmin(), axis=0)


def _distinct(aperture: Aperture, directions: Floats) -> Floats:
    """Drops each direction that cannot be told from an earlier one."""
    if len(directions) < 2:
        return directions
    return directions[~np.tril(aperture.likeness(directions, directions) > SAME_SOURCE, -1).any(axis=1)]


def _power(values: Complexes) -> Floats:
    return np.square(values.real) + np.square(values.imag)


def _inner(first: Complexes, second: Complexes) -> Floats:
    """The real part of the inner product of matching columns, in one pass. Shape (bands, columns)."""
    parts: Floats = np.einsum("bec,bec->bc", first.view(np.float32), second.view(np.float32))
    return parts[:, ::2] + parts[:, 1::2]


def _inverse_root(matrices: Complexes) -> Complexes:
    """L⁻¹ of each LLᴴ. LAPACK is called directly, as NumPy would work in double precision and ignore the triangle."""
    return np.array([lapack.ctrtri(lapack.cpotrf(matrix, lower=1)[0], lower=1)[0] for matrix in matrices])
