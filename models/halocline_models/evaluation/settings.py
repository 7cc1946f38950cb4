"""How much is simulated, and from which seeds."""

from dataclasses import dataclass

from halocline_models.evaluation.search import Grid

VALIDATION_SEED, TEST_SEED = 500, 1000
"""The first of each. No parameter of the product may be chosen on a seed from 1000 on."""


@dataclass(frozen=True, kw_only=True)
class StudySize:
    samples: int
    """In the paper's protocol, at each level of noise. Half are ships and half vehicles."""
    validation_samples: int
    sample_s: int
    missions: int
    """In each family."""
    validation_missions: int
    mission_s: int
    noises: int
    """On arrays, and as many again on one hydrophone."""
    noise_s: int
    grid: Grid


FULL = StudySize(
    samples=300,
    validation_samples=120,
    sample_s=30,
    missions=15,
    validation_missions=3,
    mission_s=120,
    noises=40,
    noise_s=900,
    grid=Grid((0.1, 0.3, 0.5, 0.6, 0.75, 0.9), (0.0, 0.5, 1.0)),
)
QUICK = StudySize(
    samples=8,
    validation_samples=5,
    sample_s=15,
    missions=1,
    validation_missions=1,
    mission_s=36,
    noises=1,
    noise_s=30,
    grid=Grid((0.5, 0.6), (0.5,)),
)
"""Shows that every part runs. Its figures mean nothing."""
