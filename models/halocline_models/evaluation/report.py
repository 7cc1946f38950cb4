"""A study as one HTML page and its JSON. Whatever the page concludes is worked out from the figures."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import matplotlib.style

from halocline.evidence.combine import fuse
from halocline.picture import LABELS, serialise
from halocline.simulator.scenarios import SCENARIOS
from halocline_models.evaluation import beliefs, charts, published
from halocline_models.evaluation.charts import title
from halocline_models.evaluation.intervals import ratio
from halocline_models.evaluation.missions import BASELINES, Missions, NoiseResult
from halocline_models.evaluation.page import heading, image, page, paragraph, table
from halocline_models.evaluation.protocol import BASE_DB, PROFILES, SOURCES, ProtocolResults
from halocline_models.evaluation.scoring import FIGURES, GATE_DEG, SETTLE_S
from halocline_models.evaluation.search import TUNED, Search, chosen
from halocline_models.evaluation.settings import FULL, TEST_SEED, VALIDATION_SEED, StudySize
from halocline_models.evaluation.study import Study, on_craft, verdict


def write(study: Study, folder: Path) -> Path:
    (folder / "report.json").write_bytes(serialise(study))
    parts = chain(
        _summary(study),
        _protocol(study.protocol, study.size),
        _mechanism(study.protocol),
        _dark_ship(study.protocol),
        _missions(study.missions, study.size),
        _noise(study.noise, study.size),
    )
    path = folder / "report.html"
    with matplotlib.style.context(["default", charts.STYLE, {"svg.hashsalt": "the same ids in every run"}]):
        path.write_text(page("Halocline: evaluation of fusion", parts), encoding="utf-8")
    return path


def findings(study: Study) -> Iterator[tuple[str, str, str]]:
    """Whether the published method beats Dempster's rule here: on what data, by how much, and in words."""
    for snr_db, level in study.protocol.levels.items():
        gain = level.gain["paper"]
        p_value = level.p_value["paper"]
        yield f"The paper's protocol at {snr_db} dB", f"{gain:+.1%}", f"DVE-NDS {verdict(gain, p_value)} D-S"
    wrong, held = on_craft(study.missions)
    gains = {name: row.paper_gain for name, row in study.missions.families.items()}
    gains |= {
        "all": study.missions.overall.paper_gain,
        "all without animals": ratio(wrong["D-S"] - wrong["paper"], held),
    }
    for name, gain in gains.items():
        yield f"Missions: {name}", f"{gain:+.1%}", f"DVE-NDS {verdict(gain)} D-S"


def _summary(study: Study) -> Iterator[str]:
    if study.size != FULL:
        yield heading("This is a quick run. It shows that every part works, and its figures mean nothing.", 3)
    yield paragraph(
        "All data here are simulated, by the simulator on which the bundled networks were trained. The figures compare "
        "ways to fuse the same evidence. They do not say how well real sound is classified. Brackets hold 95% "
        "intervals. Figures marked as published come from J. Mar. Sci. Eng. 2026, 14(7), 675, whose data and networks "
        "are not ours, so they are no like-for-like comparison."
    )
    yield table(
        ["Goal", "Measured", "Result"],
        ([target.aim, target.measured, "met" if target.met else "NOT MET"] for target in study.targets),
        f"Halocline {study.version}, with the weights {', '.join(f'{k} `{v}`' for k, v in study.weights.items())}. "
        f"Validation seeds start at {VALIDATION_SEED}, and test seeds at {TEST_SEED}.",
        prose=True,
    )
    yield heading("Does DVE-NDS beat plain D-S on our data?", 3)
    caption = "The paper reports +9.1% at 15 dB, on other data."
    yield table(["Data", "Paired gain in accuracy", "Finding"], findings(study), caption, prose=True)
    yield heading("The methods", 3)
    yield paragraph(
        "All are given the same tracks and the same outputs of the networks. D-S is Dempster's rule on LOFAR, DEMON "
        "and the paper's AIS mass. DVE-NDS is the `paper` profile, and `field` is the default one. These three "
        "have ε and γ from the same search; `field as shipped` has the product's own. `sound alone` is `field` with no "
        "AIS, and `sound, each second` is Dempster's rule on the two networks, with no memory and no margin."
    )


def _protocol(found: ProtocolResults, size: StudySize) -> Iterator[str]:
    yield heading("The paper's protocol", 2)
    yield paragraph(
        f"A glider with four elements detects one target for {size.sample_s} s, up to 2 kHz, among five AIS vessels. "
        f"Half of the {size.samples} samples are ships with AIS, and half are underwater vehicles. White noise is "
        "added to each channel. The SNR is the signal's full-band power over that noise. The last label is scored: "
        "`uncertain` is an error, and so is a target that the sonar does not hold. A contact with no bearing "
        "counts by its label."
    )
    yield heading(f"Accuracy at {BASE_DB} dB", 3)
    scores = ["accuracy", "precision", "recall", "F1"]
    yield table(
        ["Method", *(f"Our {score}" for score in scores), *(f"Published {score}" for score in scores)],
        (
            [title(name), *(f"{x:.1%}" for x in (m.accuracy, m.precision, m.recall, m.f1))]
            + ([f"{x:.1%}" for x in published.TABLE_4.get(name, ())] or [""] * len(scores))
            for name, m in found.levels[BASE_DB].metrics.items()
        ),
        "Precision and recall are means over the two true kinds. The published columns are from other data.",
    )
    yield image(charts.confusions(found.levels[BASE_DB]), f"Confusion matrices at {BASE_DB} dB.")
    yield from _search(found.searches, f"{size.validation_samples} other samples, spread over the levels of noise")

    yield heading("More noise", 3)
    yield image(charts.degradation(found.levels), "Accuracy as the noise rises. The paper's text omits 10 dB.")
    levels = found.levels.values()
    rows = [["held by the sonar", *(f"{level.held:.1%}" for level in levels)]]
    rows.append(["held with a bearing", *(f"{level.located:.1%}" for level in levels)])
    for name in found.levels[BASE_DB].metrics:
        rows.append([title(name), *(f"{level.metrics[name].accuracy:.1%}" for level in levels)])
    for name in PROFILES:
        rows.append([f"{title(name)} less D-S", *(f"{level.gain[name]:+.1%}" for level in levels)])
        rows.append(["its p, by McNemar's test", *(f"{level.p_value[name]:.2g}" for level in levels)])
    for name, points in published.ACCURACY.items():
        printed = (f"{points[snr_db]:.1%}" if snr_db in points else "" for snr_db in found.levels)
        rows.append([f"Published {title(name)}", *printed])
    yield table(
        ["Accuracy", *(f"{snr_db} dB" for snr_db in found.levels)], rows, "The published rows are from other data."
    )


def _search(searches: dict[str, Search], data: str) -> Iterator[str]:
    yield heading("Five-fold search for ε and γ", 3)
    yield image(charts.surfaces(searches), f"Errors on {data}. The upright line marks the choice.")
    yield table(
        ["Method", "Chosen ε, γ", "Shipped ε, γ", "Choice without each fold", "Errors on the folds left out"],
        (
            [
                title(name),
                f"{found.epsilon:g}, {found.gamma:g}",
                f"{TUNED[name].epsilon:g}, {TUNED[name].gamma:g}",
                "; ".join(f"{epsilon:g}, {gamma:g}" for epsilon, gamma in found.folds),
                f"{found.held_out_error:.1%}",
            ]
            for name, found in searches.items()
        ),
        "Among equals, the values nearest to the shipped ones are chosen.",
    )


def _mechanism(found: ProtocolResults) -> Iterator[str]:
    decisions = found.decisions
    yield heading(f"What fusion does to the beliefs, at {BASE_DB} dB", 2)
    yield heading("Corrections", 3)
    yield image(beliefs.flows(decisions), "From the label by D-S, through that of a profile, to the truth.")
    fates = {name: Counter(map(beliefs.fate, decisions["D-S"], decisions[name])) for name in PROFILES}
    yield table(
        ["From D-S to", *beliefs.FATES],
        ([title(name), *(counts[fate] for fate in beliefs.FATES)] for name, counts in fates.items()),
        f"The paper reports {published.CORRECTED} corrected of 220, on other data.",
    )
    yield image(
        beliefs.embedding(decisions),
        "t-SNE of each sample's three masses and fused belief. The paper embeds a network's last layer, but fusion "
        "has none. Distances between clusters mean little.",
    )
    yield heading("Entropy and the simplex", 3)
    yield image(beliefs.entropies(decisions), "Shannon entropy of the beliefs. Lower is surer, and need not be better.")
    yield table(
        ["Method", "Mean entropy, nats", "Less that of D-S, paired", "Published, on other data"],
        (
            [title(name), f"{nats:.3f}", _or_blank(found.entropy_change.get(name), "+.3f"), _or_blank(printed, ".3f")]
            for name, nats in found.entropy.items()
            for printed in [published.ENTROPY.get(name)]
        ),
        "The paper does not name the base of its logarithm.",
    )
    yield image(beliefs.simplices(decisions), "Each sample's belief. Many lie on top of each other in the corners.")
    yield image(beliefs.transitions(decisions), "How each belief moves. A dot is one that hardly does.")

    yield heading("What each source contributes", 3)
    yield image(
        charts.orders(found.contributions),
        "The six orders in which the sources can join. A black mark is the accuracy so far, so a bar that stands above "
        "its mark is a loss. In `field`, AIS alone never says underwater.",
    )
    rows = [
        [title(name), *(_with_share(each.shapley, source) for source in SOURCES)]
        for name, each in found.contributions.items()
    ]
    rows.append(["Published, on other data", *(f"{published.SHAPLEY[source]:.1%}" for source in SOURCES)])
    yield table(["Shapley value", *map(str.upper, SOURCES)], rows, "Of accuracy, and as a share of the sum.")


def _dark_ship(found: ProtocolResults) -> Iterator[str]:
    yield heading("The dark ship", 2)
    case = fuse(published.DARK_SHIP)
    printed = published.DARK_SHIP_SURFACE
    ends = {"D-S": case.dempster, "paper": case.belief, "field": fuse(published.DARK_SHIP, "field").belief}
    yield image(
        beliefs.working(case, {name: belief.tolist() for name, belief in ends.items()}),
        f"The paper's own case, from masses that fit what it prints. Our code believes surface {ends['D-S'][0]:.1%} by "
        f"D-S and {ends['paper'][0]:.1%} by DVE-NDS; the paper has {printed['D-S']:.1%} and {printed['paper']:.1%}.",
    )
    yield paragraph(f"Then every ship of our samples at {BASE_DB} dB was fused again, with its own AIS taken away.")
    yield table(["Ships labelled", *LABELS], ([title(name), *counts] for name, counts in found.dark.items()))
    ours = fuse(found.dark_case["paper"].masses, chosen(found.searches)["paper"])
    yield image(
        beliefs.working(ours, {name: decision.belief for name, decision in found.dark_case.items()}),
        "A hard one: D-S is surer of nine ships in ten. Masses, weights and distances are those of `paper`.",
    )


def _missions(found: Missions, size: StudySize) -> Iterator[str]:
    rows = found.families | {"all": found.overall}
    methods = list(found.overall.errors)
    yield heading("Whole missions", 2)
    yield paragraph(
        f"Each family has {size.missions} missions of {size.mission_s} s, as array sound and NMEA, through the engine "
        f"that the service runs. After the first {SETTLE_S} s, targets and contacts are paired each second, up to "
        f"{GATE_DEG:g}° apart. A label error is a paired second whose label is not the target's kind: `uncertain` is "
        "an error for a craft, and the only right label for an animal. Intervals resample whole missions."
    )
    yield table(["Family", "What happens"], ([name, SCENARIOS[name][0]] for name in found.families), prose=True)
    yield image(charts.families(found), "Label errors, with 95% intervals.")
    yield table(
        ["Label errors", *map(title, methods)],
        ([name, *(f"{row.errors[method].value:.1%}" for method in methods)] for name, row in rows.items()),
    )
    wrong, _ = on_craft(found)
    craft = ratio(wrong["field"], wrong["paper"])
    yield paragraph(
        f"`field` makes {found.overall.field_over_paper:.2f} times the errors of `paper`. The paper was not made for "
        f"animals, and its AIS mass leans to underwater when unmatched. "
        f"Without the families that have animals, the ratio is {craft:.2f}."
    )
    others = [*BASELINES, "D-S", "paper"]
    yield table(
        ["`field` less", *map(title, others)],
        ([name, *(f"{row.field_minus[other]:+.1%}" for other in others)] for name, row in rows.items()),
        "Paired differences in label errors. Below zero, `field` is better.",
    )
    yield heading("Calibration", 3)
    yield image(
        charts.reliabilities(found),
        "Held seconds of craft, by their belief in underwater plus half of uncertain. A larger dot holds more seconds.",
    )
    yield heading("The other scores", 3)
    names = [name.replace("_", " ") for name in FIGURES]
    yield table(
        ["All families", *names],
        ([title(name), *(_or_blank(x, ".3f") for x in each.values())] for name, each in found.overall.figures.items()),
        "`opposite` is the share of held seconds with a wrong label that is not `uncertain`.",
    )
    yield table(
        ["`field`", *names],
        ([name, *(_or_blank(x, ".3f") for x in row.figures["field"].values())] for name, row in found.families.items()),
        "report.json has these for every method, and each mission's errors.",
    )
    yield from _search(found.searches, f"{size.validation_missions} other missions of each family")


def _noise(found: dict[str, NoiseResult], size: StudySize) -> Iterator[str]:
    yield heading("Noise alone", 2)
    yield table(
        ["Sensor", "Hours", "False contacts", "An hour", "Ever labelled underwater"],
        ([name, f"{q.hours:.3g}", q.contacts, f"{q.contacts_per_hour:.2f}", q.underwater] for name, q in found.items()),
        f"{size.noises} seas of {size.noise_s} s each: gusty wind, distant shipping, and mains hum in one of five. "
        "The arrays are gliders and moored rings. The profile is `field` as shipped.",
    )


def _with_share(values: dict[str, float], name: str) -> str:
    return f"{values[name]:.3f}, or {values[name] / (sum(values.values()) or 1):.1%}"


def _or_blank(value: object, spec: str) -> str:
    return "" if value is None else format(value, spec)
