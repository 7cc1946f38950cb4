"""Every few seconds, each contact's line spectrum, without the lines that are other contacts'."""

import numpy as np

from halocline.arrays import Ints
from halocline.events import LineSpectrum
from halocline.evidence.sources import LINES_SOURCE
from halocline.library.peaks import STEP_S, line_spectrum
from halocline.narrowband.tracker import Lines
from halocline.passive.processor import TrackSpectra
from halocline.passive.separation import Part
from halocline.sonar.spectra import Features


def is_due(features: Features, beam: int) -> bool:
    return bool(features.sounding[beam] and features.seconds[beam] % STEP_S == 0)


def of_part(part: Part, owned: Ints, second: TrackSpectra) -> LineSpectrum:
    """A contact that was classified by its lines alone has no continuum, and the rest of its beam is another's.

    `owned` has the rows of all the contacts' lines.
    """
    features = second.features
    heard = second.beams.lines
    lines = heard.lines if heard else Lines.none()
    others = np.setdiff1d(owned, part.lines) if len(owned) else owned
    by_lines = part.observation.narrowband or set(part.observation.masses) == {LINES_SOURCE}
    lofar_db = None if by_lines else features.lofar_db_of(part.beam)
    band_hz = features.grid.bins * features.lofar_step_hz
    return line_spectrum(lofar_db, int(features.seconds[part.beam]), lines[part.lines], lines[others], band_hz)


def of_channel(second: TrackSpectra) -> LineSpectrum:
    """Of a recording that is taken as one contact."""
    heard = second.beams.lines
    whole = Part(second.scan.observations[0], 0, heard.of(0) if heard else np.zeros(0, int))
    return of_part(whole, whole.lines, second)
