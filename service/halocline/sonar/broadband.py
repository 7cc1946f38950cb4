"""Finds broadband sources: it fits the sound field, and adds a source wherever a beam holds too much unexplained.

A side lobe, a reflection or the platform's own noise makes no source, as far as the fit explains it.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from halocline.arrays import Floats, wrap_deg
from halocline.sonar import geometry, refinement, search
from halocline.sonar.aperture import RESOLVED, Aperture
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import KNOWN_S, Source, bearings_deg, directions

FALSE_ALARM_SIGMAS = 4.5
MIN_SHARE = 0.07
"""No sea is quite as modelled. A source must make this share of its own beam, however wide the band."""
SAMPLING_VARIANCE = 0.9
"""Of a residual that holds nothing else, times the number of snapshots."""
MISFIT_SIGMAS = 0.9
"""What the model lacks is alike in many bands, so it does not average out. A source must pass this much of it."""
TONE_SIGMAS = 3.0
MIN_TONE_SHARE = 0.5
TONE_MISFIT_SIGMAS = 2.0
TONE_EXCESS = 0.14
"""A source with no continuum counts once its bands pass those limits by this much in all: one strong tone."""
MOST_TONE_STRENGTH = 2.5
LEAKING_POWER = 0.5
"""As a share of the sea's, in one band."""
HOLD = 0.6
"""A source that a track expects is kept down to this share of the threshold."""
COMPACT = 2.0
WIDE_SHARE = 0.4
"""A source is a sector if its fans have this share of its power, unless its column has this strength beside them."""
SAME_SOURCE = 0.97
"""Two sources that are known already stay apart until their plane waves correlate this well."""
REFINE_SHARE = 0.4
"""A known source moves this share of the way to its latest shape."""
LEADS_STRENGTH = 2.5
"""Only so strong a source has leads of its own. They would let a fainter one fit anything."""
LEADS_SHARE = 0.7
SETTLED = 0.1
LINEAR = 0.3
"""A step within its own deviation is not worth a new fit. Nor is one that passes that by less than the first share of
the resolution, and is shorter than the second."""
MAX_STEPS = 4
BIRTH_THRESHOLD = 0.15
"""A source that is not yet fitted makes misfit of its own, so no higher threshold keeps it from being tried."""
PROMISING = 0.5
"""A new source with less strength in its first fit is not worth shaping.

What a known source could explain as well is its remainder, such as the mirror image of one of its rays."""
LEVEL_PREFERENCE = 0.005
"""For each degree of elevation, a new source counts this share less against others."""
MORE_LEVEL_DEG = 5.0
"""It gives way to its mirror image if that is so much nearer the horizon."""
MAX_BIRTHS = 2
"""In one second."""
MAX_SOURCES = 32


class Hypothesis:
    """A fit of some sources, with how well each is supported."""

    def __init__(self, fit: FieldFit) -> None:
        self.fit = fit

    def with_sources(self, sources: list[Source]) -> "Hypothesis":
        return Hypothesis(self.fit.with_sources(distinct(self.fit.aperture, sources)))

    @cached_property
    def turn(self) -> refinement.Turn:
        return refinement.turned(self.fit)

    @cached_property
    def strengths(self) -> Floats:
        """Of each source, in units of the threshold for a new contact.

        A sector of noise is lumpy. So a craft's band counts the less, the more of its beam is covered by one.
        """
        fit = self.fit
        compact = np.array([not source.shape.wide for source in fit.sources], bool)
        if compact.all():
            return self.bare_strengths
        covered = compact * fit.scan(fit.aperture.steering(directions(fit.sources)))[1]
        return _strengths(fit, fit.shares[:, fit.kinds :] * np.square(1 - covered))

    @cached_property
    def bare_strengths(self) -> Floats:
        """The same, with no craft discounted for a sector around it."""
        return _strengths(self.fit, self.fit.shares[:, self.fit.kinds :])

    def carried_on(self) -> list[Source]:
        """The sources as they go on to the next second."""
        return [replace(self._refined(row), age_s=each.age_s + 1) for row, each in enumerate(self.fit.sources)]

    def _refined(self, row: int) -> Source:
        source = self.turn.sources[row]
        starts_no_track = not source.age_s and self.strengths[row] < 1
        if starts_no_track or not source.refined_at(source.age_s):
            return source
        latest = refinement.reshaped(self.fit, row)
        shape = source.shape.towards(latest.shape, max(1 / (source.age_s + 1), REFINE_SHARE))
        leads_m = source.leads_m
        if self.strengths[row] > LEADS_STRENGTH and not shape.wide:
            leads_m = leads_m + LEADS_SHARE * (refinement.leads_m(self.fit, row) - leads_m)
        return replace(source, shape=shape, leads_m=leads_m, sd_deg=latest.sd_deg)


def detect(fit: FieldFit, searching: bool, sweep_deg: float) -> Hypothesis:
    """From a fit of the expected sources, in order of precedence, to those that are there and any that a search adds.

    `sweep_deg` is how far the platform turns within this second.
    """
    best = _settled(_unmixed(Hypothesis(fit)))
    for _ in range(MAX_BIRTHS if searching else 0):
        born = _strongest_unexplained(best.fit, sweep_deg)
        if born is None:
            break
        wider = _with_one_more(best, born)
        added = len(wider.fit.sources) > len(best.fit.sources)
        if added or np.square(wider.strengths).sum() > np.square(best.strengths).sum() + 1:
            best = wider
        if not added:
            break
    return best


def distinct(aperture: Aperture, sources: list[Source]) -> list[Source]:
    """Drops each source whose bearing cannot be told from an earlier one's. A craft may lie within a sector."""
    if len(sources) < 2:
        return sources
    wide = np.array([source.shape.wide for source in sources])
    limits = [[SAME_SOURCE if source.age_s >= KNOWN_S else RESOLVED] for source in sources]
    alike = (aperture.correlation(bearings_deg(sources)) > limits) & (wide == wide[:, None])
    return [source for source, again in zip(sources, np.tril(alike, -1).any(axis=1), strict=True) if not again]


def _strengths(fit: FieldFit, shares: Floats, fitted: bool = True) -> Floats:
    """From shares of beams in each band (bands, n), as continuum or as tones.

    Steady tones are left to the line tracker, which knows their lobes. Those that count here are calls.
    """
    bands = fit.aperture.bands
    variance = float(fit.variance.mean())
    misfit = max(variance - SAMPLING_VARIANCE / bands.width_hz, 0)
    threshold = max(MIN_SHARE, FALSE_ALARM_SIGMAS * (variance / bands.count) ** 0.5, MISFIT_SIGMAS * misfit**0.5)
    band_variance = fit.variance
    if not fitted:
        threshold = min(threshold, BIRTH_THRESHOLD)
        # A new tone is the misfit of its own band. But where a known source or machine is loud, it may be their leak.
        known = fit.powers[:, fit.aperture.noise.shape[1] :].sum(axis=1) > LEAKING_POWER
        band_variance = np.where(known, band_variance, np.minimum(band_variance, variance))
    tone_share = np.maximum(MIN_TONE_SHARE, TONE_SIGMAS * np.sqrt(np.maximum(band_variance, 1 / bands.width_hz)))
    tone_share += TONE_MISFIT_SIGMAS * misfit**0.5
    tones = np.maximum(np.minimum(shares, 1) - tone_share[:, None], 0)[~fit.has_line].sum(axis=0)
    return np.asarray(np.maximum(shares.mean(axis=0) / threshold, np.minimum(tones / TONE_EXCESS, MOST_TONE_STRENGTH)))


def _strongest_unexplained(fit: FieldFit, sweep_deg: float) -> Source | None:
    """A source to try, if any."""
    aperture = fit.aperture
    compact_deg = bearings_deg([source for source in fit.sources if not source.shape.wide])
    apart_deg = wrap_deg(geometry.bearings_deg(aperture.search_directions) - compact_deg[:, None])
    towards = search.candidates(
        fit, aperture.search_directions[(abs(apart_deg) >= aperture.resolution_deg).all(axis=0)]
    )
    if not len(towards):
        return None
    shares, covered = fit.scan(aperture.steering(towards))
    left = _strengths(fit, shares * (1 - covered), fitted=False)
    # A flat array cannot tell a ray from its mirror image in the array's plane. The more level of the two is likelier.
    elevations_deg = geometry.elevations_deg(towards)
    peak = int((left * (1 - LEVEL_PREFERENCE * abs(elevations_deg))).argmax())
    if left[peak] < HOLD or len(fit.sources) >= MAX_SOURCES:
        return None
    return Source(
        bearing_deg=float(geometry.bearings_deg(towards[peak])),
        shape=aperture.rays.around(float(elevations_deg[peak])),
        powers=np.zeros(aperture.bands.count),
        leads_m=np.zeros(len(aperture.elements_m)),
        sweep_deg=sweep_deg,
    )


def _with_one_more(known: Hypothesis, born: Source) -> Hypothesis:
    """The new source has no shape yet, so it is compared with the others only once it has one."""
    fit = known.fit.with_sources([*known.turn.sources, born])
    if _strengths(fit, fit.shares[:, -1:])[0] < PROMISING:
        return known
    fit = fit.with_sources([*fit.sources[:-1], refinement.reshaped(fit, len(known.fit.sources))])
    others = refinement.turned(fit).sources[:-1]
    newest = _more_level(fit.aperture, refinement.reshaped(fit, len(others)))
    return _settled(_unmixed(Hypothesis(fit).with_sources([*others, newest])))


def _more_level(aperture: Aperture, source: Source) -> Source:
    """The source or its mirror image, which on a tilted flat array has another bearing. The more level is likelier."""
    steep_deg = source.shape.strongest_deg
    image = aperture.image(geometry.directions(np.array(source.bearing_deg), np.array(steep_deg)))
    image_deg = float(geometry.elevations_deg(image))
    if source.shape.wide or abs(image_deg) > abs(steep_deg) - MORE_LEVEL_DEG:
        return source
    return replace(source, bearing_deg=float(geometry.bearings_deg(image)), shape=aperture.rays.around(image_deg))


def _unmixed(best: Hypothesis) -> Hypothesis:
    """Tries each source that may be both a craft and a sector as two. It is split if both halves then stand.

    The trial is repeated only when the source has a new shape.
    """
    sources = list(best.fit.sources)
    mixed = [row for row, source in enumerate(sources) if source.shape.mixed and source.refined_at(source.age_s - 1)]
    if not mixed:
        return best
    columns = [_half(source, wide=False) if row in mixed else source for row, source in enumerate(sources)]
    trial = best.fit.with_sources([*columns, *(_half(sources[row], wide=True) for row in mixed)])
    strengths = Hypothesis(trial).bare_strengths
    for row, fan_strength in zip(mixed, strengths[len(columns) :], strict=True):
        source, shape = sources[row], sources[row].shape
        compact = strengths[row] >= COMPACT
        if compact and fan_strength >= HOLD:
            sources[row] = _half(source, shape.wide)
            sources.append(replace(_half(source, not shape.wide), leads_m=0 * source.leads_m, age_s=0))
        else:
            sources[row] = replace(source, shape=shape.taken_as(wide=shape.fan_share > WIDE_SHARE and not compact))
    if [source.shape.wide for source in sources] == [source.shape.wide for source in best.fit.sources]:
        return best
    return best.with_sources(sources)


def _half(source: Source, wide: bool) -> Source:
    return replace(source, shape=source.shape.part(wide))


def _settled(best: Hypothesis) -> Hypothesis:
    """Turns the sources to where they fit best, then drops the weakest and repeats, until all that are left count."""
    resolution_deg = best.fit.aperture.resolution_deg
    while best.fit.sources:
        for _ in range(MAX_STEPS):
            sources, turns_deg, sd_deg = best.turn
            small_deg = np.minimum(SETTLED * resolution_deg + sd_deg, LINEAR * resolution_deg)
            moving = abs(turns_deg) > np.maximum(small_deg, sd_deg)
            known_sectors = np.array([source.shape.wide and source.age_s > 0 for source in sources])
            if not (moving & ~known_sectors).any():
                break
            best = best.with_sources(sources)
        # A craft is not discounted here for a sector around it, so that the better explanation stays.
        strengths = best.bare_strengths
        failing = np.flatnonzero(strengths < HOLD)
        if not len(failing):
            break
        # Where either would do, the sector goes: a craft that is taken for noise is the worse mistake.
        weakest = min(failing, key=lambda row: (not best.fit.sources[row].shape.wide, strengths[row]))
        best = best.with_sources([source for row, source in enumerate(best.turn.sources) if row != weakest])
    return best
