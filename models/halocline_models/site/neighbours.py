"""A site's clips are cut one beam at a time, but the service sees each beside other beams. This adds some."""

from collections import defaultdict, deque
from dataclasses import replace

import numpy as np

from halocline.arrays import Floats
from halocline.sonar.demon import Demon
from halocline.sonar.lofar import Lofar, reference_db
from halocline.sonar.spectra import Features

REMEMBERED = 64
SPREAD_DB = 6.0


class Neighbours:
    """Clips of one part of the split meet only each other."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._known: dict[tuple[int, int], deque[Features]] = defaultdict(lambda: deque(maxlen=REMEMBERED))

    def remember(self, features: Features, part: int) -> None:
        self._known[part, features.grid.bins].append(features)

    def planes(self, features: Features, part: int) -> list[Floats]:
        """The inputs of a lone track, beside up to two that were remembered, at about its own level."""
        known = self._known[part, features.grid.bins]
        others = [known[row] for row in self._rng.permutation(len(known))[: self._rng.integers(3)]]
        group = [features, *others]
        lofar = Lofar(*map(np.concatenate, zip(*(each.lofar for each in group), strict=True)))
        level_db = reference_db(lofar, features.grid)[:, None]
        gain_db = level_db[0] - level_db + np.r_[0, self._rng.normal(0, SPREAD_DB, len(others))][:, None]
        together = replace(
            features,
            seconds=np.concatenate([each.seconds for each in group]),
            sounding=np.concatenate([each.sounding for each in group]),
            lofar=lofar._replace(steady_db=lofar.steady_db + gain_db, background_db=lofar.background_db + gain_db),
            demon=Demon(*map(np.concatenate, zip(*(each.demon for each in group), strict=True))),
        )
        return [planes[0].astype(np.float16) for planes in together.network_inputs()]
