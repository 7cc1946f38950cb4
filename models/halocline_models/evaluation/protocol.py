"""The paper's experiments (its Section 4): one target to a sample, and one decision at the sample's end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np
from scipy import stats

from halocline.arrays import Floats, Ints
from halocline.engine.fuser import Fuser
from halocline.evidence.masses import UNCERTAIN, VACUOUS
from halocline.evidence.method import FIELD, Method
from halocline.picture import LABELS, Belief
from halocline_models.evaluation.intervals import Estimate, ratio, share
from halocline_models.evaluation.missions import SHIPPED
from halocline_models.evaluation.runner import Runner
from halocline_models.evaluation.scoring import ContactsBySecond, pair
from halocline_models.evaluation.search import SOUND, SOUND_ALONE, Search, chosen, tune
from halocline_models.evaluation.settings import TEST_SEED, VALIDATION_SEED, StudySize
from halocline_models.evaluation.trials import PROTOCOL, Trial, TrialScans

SNRS_DB = (15, 10, 5, 0)
BASE_DB = SNRS_DB[0]
SOURCES = (*SOUND, "ais")
PROFILES = ("paper", "field")

Mass = list[float]


@dataclass(frozen=True)
class Decision:
    """A target that the sonar does not hold is uncertain by every method."""

    truth: int
    label: int
    """Both are indices into `LABELS`."""
    held: bool
    located: bool
    """The contact has a bearing. A sample has one target, so a contact that has none can only be that one."""
    belief: Mass
    masses: list[Mass]
    """Of `SOURCES`, as they were fused."""


@dataclass(frozen=True)
class Metrics:
    accuracy: Estimate
    precision: float
    recall: float
    f1: float
    confusion: list[list[int]]
    """Rows are the true surface and underwater. Columns are the three labels."""


@dataclass(frozen=True)
class Level:
    """One level of noise. Dictionaries are by method."""

    held: float
    located: float
    metrics: dict[str, Metrics]
    gain: dict[str, Estimate]
    """A profile's accuracy less that of D-S, paired by sample."""
    p_value: dict[str, float]
    """Of that gain, by McNemar's exact test."""


@dataclass(frozen=True)
class Contributions:
    accuracy: dict[str, float]
    """Of each coalition of sources, such as `lofar+ais`."""
    shapley: dict[str, float]


@dataclass(frozen=True)
class ProtocolResults:
    searches: dict[str, Search]
    levels: dict[int, Level]
    """By SNR in dB. All that follows is at the first, as in the paper."""
    decisions: dict[str, list[Decision]]
    entropy: dict[str, Estimate]
    entropy_change: dict[str, Estimate]
    """From D-S, paired by sample."""
    contributions: dict[str, Contributions]
    dark: dict[str, list[int]]
    """How many of the ships got each label, once their own AIS was taken away."""
    dark_case: dict[str, Decision]
    """Of those ships, the one at the tenth percentile of belief in surface by D-S: a hard case, but no freak."""


def protocol(runner: Runner, size: StudySize) -> ProtocolResults:
    def sample(seed: int, snr_db: int) -> Trial:
        return Trial(PROTOCOL, seed, size.sample_s, snr_db)

    validation = [sample(VALIDATION_SEED + n, SNRS_DB[n // 2 % len(SNRS_DB)]) for n in range(size.validation_samples)]
    searches = tune(runner, "Tuning on samples", decide, lambda d: (d.label != d.truth, 1), validation, size.grid)
    tuned = chosen(searches)
    seeds = range(TEST_SEED, TEST_SEED + size.samples)
    fused = {"sound alone": SOUND_ALONE} | tuned | {SHIPPED: FIELD}
    methods = {source.upper(): replace(tuned["paper"], sources=(source,)) for source in SOURCES} | fused

    results = runner.run("Samples", decide, methods, [sample(seed, snr_db) for seed in seeds for snr_db in SNRS_DB])
    by_snr = {db: {name: each[at :: len(SNRS_DB)] for name, each in results.items()} for at, db in enumerate(SNRS_DB)}
    base = {name: by_snr[BASE_DB][name] for name in tuned}
    clear = [sample(seed, BASE_DB) for seed in seeds]
    entropies = {name: entropy(decisions) for name, decisions in base.items()}

    dark = runner.run("Dark ships", decide, fused, [replace(trial, dark=True) for trial in clear[::2]])
    hard = int(np.argsort([decision.belief[0] for decision in dark["D-S"]])[len(dark["D-S"]) // 10])
    return ProtocolResults(
        searches=searches,
        levels={snr_db: _level(decisions) for snr_db, decisions in by_snr.items()},
        decisions=base,
        entropy={name: ratio(nats) for name, nats in entropies.items()},
        entropy_change={name: ratio(entropies[name] - entropies["D-S"]) for name in PROFILES},
        contributions={name: _contributions(runner, tuned[name], clear) for name in PROFILES},
        dark={name: np.bincount([d.label for d in each], minlength=3).tolist() for name, each in dark.items()},
        dark_case={name: dark[name][hard] for name in tuned},
    )


def decide(scans: TrialScans, contacts_at: ContactsBySecond, fuser: Fuser) -> Decision:
    target = scans.truth[-1]
    contacts = contacts_at[max(contacts_at)]
    unknown = VACUOUS.tolist()
    truth = LABELS.index(target.kind)
    for index in pair([target], contacts) or [at for at, each in enumerate(contacts) if each["bearing_deg"] is None]:
        contact = contacts[index]
        working = fuser.working(contacts[index]["id"])
        masses = {source["name"]: _mass(source["mass"]) for source in working["sources"]} if working else {}
        label = LABELS.index(contact["label"])
        located = contact["bearing_deg"] is not None
        sources = [masses.get(name, unknown) for name in SOURCES]
        return Decision(truth, label, True, located, _mass(contact["belief"]), sources)
    return Decision(truth, UNCERTAIN, False, False, unknown, [unknown] * len(SOURCES))


def metrics(confusion: Ints) -> Metrics:
    """As in the paper's Table 4: means over the two true kinds, and the F1 of those means."""
    right = confusion.diagonal()
    precision = float(np.mean(right / np.maximum(confusion.sum(axis=0)[:2], 1)))
    recall = float(np.mean(right / confusion.sum(axis=1)))
    f1 = 2 * precision * recall / (precision + recall) if recall else 0.0
    return Metrics(share(int(right.sum()), int(confusion.sum())), precision, recall, f1, confusion.tolist())


def entropy(decisions: Sequence[Decision]) -> Floats:
    """Shannon's, of each belief, in nats."""
    return np.asarray(stats.entropy([decision.belief for decision in decisions], axis=1))


def gains(accuracy: dict[str, float], order: Sequence[str]) -> dict[str, float]:
    """What each source adds when they join in this order. With none, nothing is right."""
    values = [accuracy.get(_name(order[:count]), 0.0) for count in range(len(order) + 1)]
    return dict(zip(order, np.diff(values).tolist(), strict=True))


def shapley(accuracy: dict[str, float]) -> dict[str, float]:
    """Eq. 30: a source's mean gain over all orders."""
    orders = [gains(accuracy, order) for order in permutations(SOURCES)]
    return {source: float(np.mean([gained[source] for gained in orders])) for source in SOURCES}


def _contributions(runner: Runner, method: Method, trials: Sequence[Trial]) -> Contributions:
    coalitions = {_name(some): replace(method, sources=some) for n in (1, 2, 3) for some in combinations(SOURCES, n)}
    results = runner.run(f"Coalitions in {method.profile}", decide, coalitions, trials)
    accuracy = {name: float(_right(decisions).mean()) for name, decisions in results.items()}
    return Contributions(accuracy, shapley(accuracy))


def _level(results: dict[str, list[Decision]]) -> Level:
    confusions = {name: np.zeros((2, 3), int) for name in results}
    for name, decisions in results.items():
        np.add.at(confusions[name], ([d.truth for d in decisions], [d.label for d in decisions]), 1)
    changes = {name: _right(results[name]) - _right(results["D-S"]) for name in PROFILES}
    return Level(
        held=float(np.mean([decision.held for decision in results["field"]])),
        located=float(np.mean([decision.located for decision in results["field"]])),
        metrics={name: metrics(confusion) for name, confusion in confusions.items()},
        gain={name: ratio(change) for name, change in changes.items()},
        p_value={name: _mcnemar(change) for name, change in changes.items()},
    )


def _mcnemar(changes: Ints) -> float:
    changed = int(np.count_nonzero(changes))
    return float(stats.binomtest(int((changes > 0).sum()), changed).pvalue) if changed else 1.0


def _right(decisions: Sequence[Decision]) -> Ints:
    return np.array([decision.label == decision.truth for decision in decisions], int)


def _name(coalition: Sequence[str]) -> str:
    return "+".join(source for source in SOURCES if source in coalition)


def _mass(belief: Belief) -> Mass:
    return [belief[label] for label in LABELS]
