"""Gauss-Newton steps that refine a fit's sources, and the channels' gains.

An unknown changes the whitened model by D in each band. With the residual E, the gradient is Σ tr(DE) and the Fisher
information Σ tr(DD), less what a change of the powers could mimic. Each band is weighted by its precision.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.sonar.geometry import adjoint, power
from halocline.sonar.least_squares import flat, quadratic_forms, solve_nonnegative
from halocline.sonar.rays import Shape
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, slope

REACH = 0.5
"""The longest step in bearing, as a share of the resolution."""
POOLED_S = 3
"""A shape is averaged over time, so each second's sound counts against the prior as if it were up to so many."""
TRACE = 1e-6
"""Every pattern keeps this much weight, so that either half of a shape can stand alone."""
LIFT_SD = 1 / 3
"""As a share of the spacing of the rays."""
BEARING, LIFT, WEIGHTS = 0, 1, slice(2, None)
"""The order of a source's unknowns."""


class Turn(NamedTuple):
    sources: list[Source]
    """On their new bearings, with the powers that were fitted."""
    turns_deg: Floats
    sd_deg: Floats
    """The scatter of each bearing from one second to the next."""


def turned(fit: FieldFit) -> Turn:
    """Each source on its best bearing, with its shape and the other sources held."""
    if not fit.sources:
        return Turn([], np.empty(0), np.empty(0))
    aperture = fit.aperture
    powers = fit.powers[:, fit.kinds :]
    slopes = [
        slope(aperture, fit.parts[:, part], source.across_m(aperture))
        for part, source in enumerate(fit.sources, fit.kinds)
    ]
    changes = flat(fit.whitened(np.stack(slopes, axis=1)))
    taken = np.einsum("bss->bs", fit.taken_by_powers(flat(fit.white_parts) @ changes.swapaxes(1, 2)))
    information = fit.precision @ (powers**2 * (np.vecdot(changes, changes) - taken))
    gradient = fit.precision @ (powers * np.vecdot(changes, flat(fit.residual)[:, None]))

    variance = 1 / (np.maximum(information, 0) + np.radians(aperture.resolution_deg) ** -2)
    turns_deg = _within_reach(fit, np.degrees(variance * gradient))
    sources = [
        replace(source, bearing_deg=source.bearing_deg + turn_deg, powers=its_powers)
        for source, turn_deg, its_powers in zip(fit.sources, turns_deg.tolist(), powers.T, strict=True)
    ]
    return Turn(sources, turns_deg, np.degrees(np.sqrt(variance)))


def reshaped(fit: FieldFit, row: int) -> Source:
    """One source with its most probable bearing, lift and weights together."""
    aperture, source = fit.aperture, fit.sources[row]
    rays = aperture.rays
    powers = fit.powers[:, fit.kinds + row]
    gram, overlaps, with_residual = _shape_changes(fit, row)
    weights = fit.precision * min(1 + source.age_s, POOLED_S)
    information = np.tensordot(weights * powers**2, gram - fit.taken_by_powers(overlaps), 1).astype(float)
    gradient = weights * powers @ with_residual

    present = np.r_[0, np.radians(source.shape.lift_deg), source.shape.weights]
    prior_mean = np.r_[0, 0, source.shape.expected]
    prior = np.r_[np.radians([aperture.resolution_deg, LIFT_SD * rays.rise_deg]), rays.sd] ** -2.0
    best, variance = solve_nonnegative(
        information + np.diag(prior),
        gradient + information @ present + prior * prior_mean,
        signed=np.arange(len(prior)) <= LIFT,
    )
    return replace(
        source,
        bearing_deg=source.bearing_deg + float(_within_reach(fit, np.degrees(best[BEARING]))),
        shape=Shape(rays, best[WEIGHTS] + TRACE * rays.sd, float(np.degrees(best[LIFT])), source.shape.wide),
        powers=powers,
        sd_deg=float(np.degrees(np.sqrt(abs(variance[BEARING, BEARING])))),
    )


def _shape_changes(fit: FieldFit, row: int) -> tuple[Floats, Floats, Floats]:
    """The inner products of a source's changes D with each other, with the parts, and with the residual.

    A ray v has D = vvᴴ, so its product with any matrix A is vᴴAv.
    """
    aperture, source = fit.aperture, fit.sources[row]
    patterns = aperture.rays.patterns
    own = fit.parts[:, fit.kinds + row]
    slopes = [slope(aperture, own, leads_m) for leads_m in (source.across_m(aperture), source.upward_m(aperture))]
    matrices = np.concatenate([fit.whitened(np.stack(slopes, axis=1)), fit.white_parts, fit.residual[:, None]], axis=1)
    rays = fit.whitener @ aperture.steering(source.shape.all_directions(source.bearing_deg), source.leads_m)

    with_slopes = flat(matrices) @ flat(matrices[:, : len(slopes)]).swapaxes(1, 2)
    products = np.concatenate([with_slopes, quadratic_forms(matrices, rays) @ patterns], axis=2)
    among_slopes = products[:, : len(slopes)]
    among_patterns = patterns.T @ power(adjoint(rays) @ rays) @ patterns
    gram = np.block([[among_slopes], [among_slopes[:, :, WEIGHTS].swapaxes(1, 2), among_patterns]])
    return gram, products[:, len(slopes) : -1], products[:, -1]


def leads_m(fit: FieldFit, row: int) -> Floats:
    """One source's most probable leads. An error that looks like a turn is left for the bearing to explain."""
    aperture, source = fit.aperture, fit.sources[row]
    own = fit.parts[:, fit.kinds + row] * fit.powers[:, fit.kinds + row, None, None]
    gradient, information = _by_element(fit, own, 1j * aperture.wavenumbers)
    across = source.across_m(aperture)
    across /= np.linalg.norm(across) + 1e-12
    prior_covariance = aperture.place_error_m**2 * (np.eye(len(across)) - np.outer(across, across))
    system = prior_covariance @ information + np.eye(len(across))
    return np.linalg.solve(system, prior_covariance @ (gradient + information @ source.leads_m))


def excess_gains(fit: FieldFit, sea: Complexes, sd: float) -> Floats:
    """How much louder each channel is than the model of the `sea` says, in nepers, given a prior deviation."""
    gradient, information = _by_element(fit, sea, np.ones(len(sea)))
    excess = np.linalg.solve(information + np.eye(len(gradient)) / sd**2, gradient)
    return np.asarray((excess - excess.mean()).clip(-sd, sd))


def _by_element(fit: FieldFit, part: Complexes, rates: Complexes | Floats) -> tuple[Floats, Floats]:
    """The gradient and information for factors exp(zx) on each element's sound in one part S of the model.

    The rate z is 1 for a gain and jk for a lead. Element m has D = z eₘeₘᵀS + z* S eₘeₘᵀ, so the gradient is
    2 Re z diag(S QEQ), and the information 2 Re(z² QS ∘ (QS)ᵀ + |z|² Q ∘ (SQS)ᵀ).
    """
    product = fit.inverse @ part
    gradient = (fit.precision * rates) @ (part * fit.pull.conj()).sum(axis=2)
    information = np.tensordot(fit.precision * rates**2, product * product.swapaxes(1, 2), 1)
    information += np.tensordot(fit.precision * abs(rates) ** 2, fit.inverse * (part @ product).conj(), 1)
    return 2 * gradient.real, 2 * information.real


def _within_reach(fit: FieldFit, turns_deg: Floats) -> Floats:
    reach_deg = REACH * fit.aperture.resolution_deg
    return np.clip(turns_deg, -reach_deg, reach_deg)
