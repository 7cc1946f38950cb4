"""One seeded simulation, run through the front end once. Every method of fusion is then given the same scans."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from halocline.classify.classifier import Classifier
from halocline.engine.admission import AIS
from halocline.events import Audio, Event, Scan
from halocline.runtime.pipeline import Pipeline
from halocline.simulator.mission import Truth, events, truth
from halocline.simulator.scenario_builder import ScenarioBuilder
from halocline.simulator.scenarios import PAPER_RATE_HZ, scenario
from halocline.simulator.scene import Mission, Noise

PROTOCOL, LONE_NOISE = "protocol", "noise-one-hydrophone"
"""The families that are drawn here. Any other is a scenario of the simulator."""
CLEAN_DB = 30.0
"""A sample is rendered this far over the simulator's noise, which the added noise then hides."""
SAMPLE_VESSELS = 5
"""As in the paper's Figure 4."""
SAMPLE_HISTORY_S = 600
"""Of AIS before a sample: long enough for the slowest transponder to report thrice."""


@dataclass(frozen=True)
class Trial:
    family: str
    seed: int
    duration_s: int
    snr_db: float | None = None
    """In the paper's protocol, the signal's full-band power at one element over that of the added white noise."""
    dark: bool = False
    """The targets' own AIS is taken away."""

    @property
    def mission(self) -> Mission:
        if self.family == PROTOCOL:
            return _sample(self.seed, self.duration_s)
        if self.family == LONE_NOISE:
            mission = scenario("noise", self.seed, duration_s=self.duration_s)
            return replace(mission, carrier=replace(mission.carrier, elements_m=()))
        return scenario(self.family, self.seed, duration_s=self.duration_s)

    def feeds(self) -> Iterable[Event]:
        if self.snr_db is None:
            return events(self.mission)
        return _in_white_noise(_rendered(replace(self, snr_db=None)), self.snr_db, self.mission.rng("white"))


@dataclass(frozen=True)
class TrialScans:
    events: list[Event]
    """AIS and scans, in the order in which the Fuser gets them."""
    truth: list[Truth]

    def darkened(self) -> "TrialScans":
        dark = {row.mmsi for row in self.truth if row.mmsi}
        kept = [event for event in self.events if getattr(event, "mmsi", None) not in dark]
        return TrialScans(kept, [row._replace(mmsi=None) for row in self.truth])


def scans_of(trial: Trial, classifier: Classifier) -> TrialScans:
    flow = Pipeline(classifier=classifier).detect(trial.feeds())
    return TrialScans([event for event in flow if isinstance(event, (Scan, *AIS))], list(truth(trial.mission)))


def _sample(seed: int, duration_s: int) -> Mission:
    """The paper's glider detects one target: for an even seed a ship with AIS, for an odd one a vehicle."""
    builder = ScenarioBuilder(Mission(seed=seed, duration_s=duration_s), PROTOCOL)
    builder.glider()
    target = builder.vehicle() if seed % 2 else builder.ship()
    builder.amend(target, replace(target, snr_db=CLEAN_DB))
    builder.traffic(SAMPLE_VESSELS)
    return replace(
        builder.mission,
        carrier=replace(builder.mission.carrier, rate_hz=PAPER_RATE_HZ),
        noise=Noise(white=True, gusts_db=0),
        reception=replace(builder.mission.reception, history_s=SAMPLE_HISTORY_S),
    )


@lru_cache(1)  # a sample's levels of noise follow each other
def _rendered(trial: Trial) -> list[Event]:
    return list(trial.feeds())


def _in_white_noise(clean: list[Event], snr_db: float, rng: np.random.Generator) -> Iterator[Event]:
    power = np.mean([np.square(event.samples).mean() for event in clean if isinstance(event, Audio)])
    noise_rms = np.float32(np.sqrt(power / 10 ** (snr_db / 10)))
    for event in clean:
        if isinstance(event, Audio):
            event = replace(event, samples=event.samples + noise_rms * rng.standard_normal(event.samples.shape, "f"))
        yield event
