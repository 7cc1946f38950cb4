"""The model that ships: one small network, trained on many more echoes than the paper's, in many seas."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from halocline.classify.echo import description
from halocline.picture import Label
from halocline.simulator import echoes
from halocline.sonar.echo_images import images
from halocline.sonar.matched_filter import Settings, clip
from halocline_models.betl import Labelled, fine_tune
from halocline_models.cache import cached, key
from halocline_models.echo import compact
from halocline_models.echo.data import PAPER_PING
from halocline_models.echo.recipes import Blend, ProfileEnsemble
from halocline_models.export import write_onnx

LABELS: dict[str, Label] = {name: design.kind for name, design in echoes.DESIGNS.items()} | {"clutter": "uncertain"}
SHARD = 500
SIZE_SPREAD = 0.4
"""Twice the evaluation's, for the sea holds more than two hulls."""
WIDTH = 32
STREAM = 77
"""Keeps these echoes apart from those of any evaluation."""


def build(count: int, epochs: int, seed: int, work: Path, path: Path, advance: Callable[[], None]) -> None:
    """The first shard calibrates it, and the rest train it. Shards are kept in `work`."""
    shards = []
    for number in range(1 + count // SHARD):
        rng = np.random.default_rng([STREAM, seed, number, 0])
        shards.append(cached(work / f"bundled-{key(seed, number)}.pickle", partial(_shard, rng)))
        advance()
    profiles, labels = (torch.cat(parts) for parts in zip(*shards[1:], strict=True))
    network = compact.compact(len(LABELS), seed, WIDTH)
    tuning = replace(compact.TUNING, epochs=epochs, batch=64, seed=seed)
    fine_tune(network, Labelled(compact.trace(profiles[:, 0]), labels), tuning, compact.varied)
    metadata = description(Settings(), PAPER_PING, ["profile"], list(LABELS), LABELS)
    metadata["training"] = {"echoes": len(labels), "epochs": epochs, "seed": seed}
    write_onnx(Blend([ProfileEnsemble([network])], shards[0]), profiles[:8].float(), metadata, path)


def draw(name: str, conditions: echoes.Conditions, rng: Generator) -> echoes.Parts:
    """Clutter is a point, a cloud, or an echo that the ping does not match. None is a craft of either kind."""
    aspect_deg = rng.uniform(0, 360)
    closing_m_s = rng.uniform(-11, 11)  # the sonar moves too
    if name != "clutter":
        highlights = echoes.body(name, rng, SIZE_SPREAD)
    elif (chance := rng.random()) < 0.75:
        highlights = echoes.rock(rng) if chance < 0.45 else echoes.school(rng)
    else:
        highlights = echoes.body(str(rng.choice(list(echoes.DESIGNS))), rng)
        closing_m_s = rng.choice([-1, 1]) * 14 * 10 ** rng.random()
    return echoes.record(highlights, aspect_deg, closing_m_s, conditions, rng)


def _shard(rng: Generator) -> Labelled:
    def profiles() -> Iterator[torch.Tensor]:
        for row in range(SHARD):
            snr_db = -28 + 40 * rng.random() ** 1.5
            conditions = echoes.Conditions(
                snr_db, snr_db + rng.uniform(5, 25), "sea" if rng.random() < 0.5 else "white"
            )
            samples = draw(list(LABELS)[row % len(LABELS)], conditions, rng).samples
            signal = clip(samples, echoes.RATE_HZ, PAPER_PING.samples, Settings()).signal
            yield torch.from_numpy(images(signal, ["profile"], Settings())).half()

    return Labelled(torch.stack(list(profiles())), torch.arange(SHARD) % len(LABELS))
