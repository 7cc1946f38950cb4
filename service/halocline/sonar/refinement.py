"""Gauss-Newton steps that refine a fit's sources, and the channels' gains.

An unknown changes the whitened model by D in each band. With the residual E, the gradient is Σ tr(DE) and the Fisher
information Σ tr(DD), less what a change of the powers could mimic. Each band is weighted by its precision.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.sonar.geometry import adjoint, power
from halocline.sonar.least_squares import flat, inner_products, quadratic_forms, solve
from halocline.sonar.rays import Shape
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, slopes

REACH = 0.5
"""The longest step in bearing, as a share of the resolution."""
POOLED_S = 3
"""A shape is averaged over time, so each second's sound counts against the prior as if it were up to so many."""
TRACE = 1e-6
"""Every pattern keeps this much weight, so that either half of a shape can stand alone."""
LIFT_SD = 1 / 3
"""As a share of the spacing of the rays."""
BEARING, LIFT = 0, 1
TURNS, WEIGHTS = slice(2), slice(2, None)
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
    across_m = np.array([source.across_m(aperture) for source in fit.sources])
    changes = fit.whitened(slopes(aperture, fit.parts[:, fit.kinds :], across_m))
    products = inner_products(fit.white, changes)
    taken = np.einsum("bps,bps->bs", products[:, :-1], fit.mimicked(products[:, :-1]))
    information = fit.precision @ (powers**2 * (np.vecdot(flat(changes), flat(changes)) - taken))
    gradient = fit.precision @ (powers * products[:, -1])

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
    gradient, information = _by_shape(fit, row, fit.precision * min(1 + source.age_s, POOLED_S))

    present = np.concatenate([[0, np.radians(source.shape.lift_deg)], source.shape.weights])
    prior_mean = np.concatenate([[0, 0], source.shape.expected])
    prior = np.concatenate([np.radians([aperture.resolution_deg, LIFT_SD * rays.rise_deg]), rays.sd]) ** -2.0
    target = gradient + information @ present + prior * prior_mean
    solution = solve((information + np.diag(prior))[None], target[None]).nonnegative(np.arange(len(prior)) <= LIFT)
    best = solution.values[0]
    return replace(
        source,
        bearing_deg=source.bearing_deg + float(_within_reach(fit, np.degrees(best[BEARING]))),
        shape=Shape(rays, best[WEIGHTS] + TRACE * rays.sd, float(np.degrees(best[LIFT])), source.shape.wide),
        powers=fit.powers[:, fit.kinds + row],
        sd_deg=float(np.degrees(np.sqrt(abs(solution.inverse[0, BEARING, BEARING])))),
    )


def _by_shape(fit: FieldFit, row: int, weights: Floats) -> tuple[Floats, Floats]:
    """The gradient and information of a source's unknowns, with these weights on the bands.

    They are found for the two turns and each ray, and then summed into patterns. A ray v has D = vvᴴ, so its product
    with any matrix A is vᴴAv.
    """
    aperture, source = fit.aperture, fit.sources[row]
    by_angle_m = np.array([source.across_m(aperture), source.upward_m(aperture)])
    turns = fit.whitened(slopes(aperture, fit.parts[:, fit.kinds + row, None], by_angle_m))
    rays = fit.whitener @ aperture.steering(source.shape.all_directions(source.bearing_deg), source.leads_m)
    matrices = np.concatenate([turns, fit.white], axis=1)
    products = np.concatenate([inner_products(matrices, turns), quadratic_forms(matrices, rays)], axis=2)
    with_turns, with_parts, with_residual = products[:, TURNS], products[:, TURNS.stop : -1], products[:, -1]

    powers = fit.powers[:, fit.kinds + row]
    by_band = weights * powers**2
    changes = products.shape[2]
    gram = np.empty((changes, changes))
    gram[TURNS] = np.einsum("b,btc->tc", by_band, with_turns)
    gram[:, TURNS] = gram[TURNS].T
    gram[WEIGHTS, WEIGHTS] = np.einsum("b,brs->rs", by_band, power(adjoint(rays) @ rays))
    gram -= (with_parts * by_band[:, None, None]).reshape(-1, changes).T @ fit.mimicked(with_parts).reshape(-1, changes)

    patterns = aperture.rays.patterns
    unknowns = np.eye(changes, TURNS.stop + patterns.shape[1])
    unknowns[WEIGHTS, WEIGHTS] = patterns
    return weights * powers @ with_residual @ unknowns, unknowns.T @ gram @ unknowns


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
