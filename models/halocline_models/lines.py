"""Trains the line network, which says of each of a contact's lines whether a ship or a vehicle makes it.

A scene is one channel of a ship, a vehicle, both or neither, in noise. The service's own finder tracks its lines, and
each takes the label of the part that stands out most at its frequency.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy import signal
from torch import Tensor, nn

from halocline.arrays import Floats, Ints
from halocline.classify import lines as line_model
from halocline.evidence.masses import SURFACE, UNCERTAIN, UNDERWATER
from halocline.narrowband.features import FEATURES, ROWS, network_input
from halocline.narrowband.finder import LineFinder
from halocline.simulator import ambient, machinery, sources
from halocline.simulator.synthesis import SNR_BAND_HZ, Source, log_uniform
from halocline_models.export import write_onnx
from halocline_models.passive.recordings import LabelledFile
from halocline_models.processes import processes

SCENES = 10_000
EPOCHS = 20
READ_AT_S = (8, 14, 22, 32)
RATES_HZ = {8000: 0.65, 16_000: 0.15, 48_000: 0.2}
CRAFT = {(True, False): 0.42, (True, True): 0.28, (False, True): 0.24, (False, False): 0.06}
"""The share of scenes with a ship, and with a vehicle."""
FAINT_SHARE = 0.5
CONTINUUM_DB = -12.0
"""So many craft have a continuum under this SNR, where an array hears their lines alone."""
REAL_SHARE = 0.45
NO_LINE = -100
"""The label that the loss ignores."""
WIDTH = 48
LAYERS = 3
BATCH = 64


class LineNetwork(nn.Module):
    """Each line's state is updated from its kin's, its neighbours' in frequency, and that of all the lines."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Linear(len(FEATURES), WIDTH), nn.ReLU())
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(5 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(LAYERS)
        )
        self.last = nn.Linear(WIDTH, 3)

    def logits(self, inputs: Tensor) -> Tensor:
        """Shape (contacts, lines, 3)."""
        features, kin = inputs[..., : len(FEATURES)], inputs[..., len(FEATURES) :]
        present = features[..., [FEATURES.index("present")]]
        octave = features[..., [FEATURES.index("octave")]]
        everyone = present.mT.expand_as(kin)
        near = everyone * torch.exp(-8 * abs(octave - octave.mT))
        means = [links / links.sum(dim=2, keepdim=True).clamp(min=1) for links in (kin, near, everyone)]
        state: Tensor = self.first(features)
        for layer in self.layers:
            most = (state.relu() * present).amax(dim=1, keepdim=True).expand_as(state)
            state = state + layer(torch.cat([state, most, *(mean @ state for mean in means)], dim=2))
        logits: Tensor = self.last(state)
        return logits

    def forward(self, inputs: Tensor) -> Tensor:
        return self.logits(inputs).softmax(dim=2)


def examples(files: Sequence[LabelledFile], seeds: range, jobs: int | None) -> tuple[Floats, Ints]:
    """Inputs (examples, lines, columns) and labels (examples, lines)."""
    with processes(jobs) as pool:
        scenes = pool.map(partial(scene, files), seeds, chunksize=20) if pool else map(partial(scene, files), seeds)
        inputs, labels = zip(*(example for each in scenes for example in each), strict=True)
    return np.array(inputs), np.array(labels)


def train(inputs: Floats, labels: Ints, out: Path, epochs: int = EPOCHS, seed: int = 0) -> None:
    torch.manual_seed(seed)
    network = LineNetwork()
    given, wanted = torch.from_numpy(inputs), torch.from_numpy(labels)
    counts = (wanted != NO_LINE).sum(dim=1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * -(-len(counts) // BATCH))
    for _ in range(epochs):
        noisy_counts = counts * torch.exp(0.3 * torch.randn(len(counts)))
        batches = torch.split(torch.argsort(noisy_counts), BATCH)  # of like length, so that little padding is computed
        for number in torch.randperm(len(batches)).tolist():
            rows = batches[number]
            most = int(counts[rows].max())
            logits = network.logits(given[rows, :most, : len(FEATURES) + most])
            losses = nn.functional.cross_entropy(logits.mT, wanted[rows, :most], ignore_index=NO_LINE, reduction="none")
            optimiser.zero_grad()
            # A contact with many lines counts for more, but not in proportion.
            (losses.sum(dim=1) / counts[rows] ** 0.75).mean().backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            schedule.step()
    write_onnx(network, given[:BATCH], line_model.DESCRIPTION, out)


def scene(files: Sequence[LabelledFile], seed: int) -> list[tuple[Floats, Ints]]:
    rng = np.random.default_rng([seed, *b"lines"])
    rate_hz = int(rng.choice(list(RATES_HZ), p=list(RATES_HZ.values())))
    has_ship, has_vehicle = list(CRAFT)[rng.choice(len(CRAFT), p=list(CRAFT.values()))]
    faint = rng.random() < FAINT_SHARE * (has_ship != has_vehicle)
    parts = np.zeros((3, rate_hz * READ_AT_S[-1]), np.float32)
    parts[UNCERTAIN] = _scaled(_noise(rng, files, rate_hz, plain=faint), rate_hz, 0)
    if has_ship:
        snr_db = rng.uniform(-26, CONTINUUM_DB) if faint else rng.uniform(CONTINUUM_DB, 25)
        parts[SURFACE] = _scaled(_ship(rng, files, rate_hz), rate_hz, snr_db)
    if has_vehicle:
        snr_db = rng.uniform(-28, CONTINUUM_DB) if faint else rng.uniform(CONTINUUM_DB, 15)
        parts[UNDERWATER] = _scaled(_vehicle(rng, rate_hz).sound(rate_hz, READ_AT_S[-1], rng), rate_hz, snr_db)
    continuum = not faint or rng.random() < 0.15  # one hydrophone cannot tell

    finder = LineFinder(rate_hz, rate_hz / 2)
    seconds = parts.reshape(3, -1, rate_hz)
    found = []
    for second, sound in enumerate(seconds.sum(axis=0), 1):
        lines = finder.push(sound[None], follows=True).lines
        if second in READ_AT_S and lines.sure.any():
            lines = lines[lines.sure_rows[:ROWS]]
            labels = np.full(ROWS, NO_LINE)
            labels[: len(lines)] = _owners(seconds[:, second - 3 : second], lines.bins)
            found.append((network_input(lines, continuum, rate_hz / 2), labels))
    return found


def _noise(rng: Generator, files: Sequence[LabelledFile], rate_hz: int, plain: bool) -> Floats:
    """A `plain` one has no hum, as an array takes that out."""
    real = [each for each in files if each.label == "uncertain" and each.rate_hz >= rate_hz]
    if real and rng.random() < REAL_SHARE:
        return real[rng.integers(len(real))].excerpt(rng, rate_hz, READ_AT_S[-1], speed=1)
    families = ["weather"] * 6 + ["whale", "fish"] + ([] if plain else ["hum", "hum"])
    source = sources.draw(str(rng.choice(families)), rng)
    if not plain and rng.random() < 0.15:
        supply = machinery.series(rng, log_uniform(rng, 500, rate_hz / 2), 3, rng.uniform(5, 35), 1e-5)
        source = replace(source, lines=[*source.lines, supply])
    return source.sound(rate_hz, READ_AT_S[-1], rng)


def _ship(rng: Generator, files: Sequence[LabelledFile], rate_hz: int) -> Floats:
    real = [each for each in files if each.label == "surface"]
    if real and rng.random() < REAL_SHARE:
        return real[rng.integers(len(real))].excerpt(rng, rate_hz, READ_AT_S[-1], log_uniform(rng, 0.7, 1.5))
    return sources.draw(str(rng.choice(list(sources.SURFACE))), rng).sound(rate_hz, READ_AT_S[-1], rng)


def _vehicle(rng: Generator, rate_hz: int) -> Source:
    """Its continuum may have the sea's colour, which lifts its high lines. Some have a bare carrier, or a few tones."""
    source = sources.draw(str(rng.choice(list(sources.UNDERWATER))), rng)
    lines = list(source.lines)
    if rng.random() < (0.5 if rate_hz > 16_000 else 0.2):
        carrier_hz = log_uniform(rng, rate_hz / 6, 0.44 * rate_hz)
        drive = machinery.sidebands(rng, [carrier_hz], log_uniform(rng, 15, 400), rng.uniform(25, 60))
        kept = abs(drive.hz - carrier_hz) < 1 if rng.random() < 0.35 else np.ones(len(drive.hz), bool)
        lines = [replace(drive, hz=drive.hz[kept], over_db=drive.over_db[kept]), *lines[1 : rng.integers(1, 3)]]
    # Reflections raise some lines and sink others.
    lines = [replace(each, over_db=each.over_db + rng.normal(0, 3, len(each.hz))) for each in lines]
    continuum_db = ambient.weather(rng).continuum_db if rng.random() < 0.3 else source.continuum_db
    return replace(source, lines=lines, continuum_db=continuum_db)


def _scaled(sound: Floats, rate_hz: int, level_db: float) -> Floats:
    """To a median spectrum level."""
    _, power = signal.welch(sound[: 2 * rate_hz], nperseg=rate_hz)
    return np.asarray(sound * np.sqrt(10 ** (level_db / 10) / (np.median(power[slice(*SNR_BAND_HZ)]) + 1e-30)))


def _owners(seconds: Floats, bins: Ints) -> Ints:
    """From parts (3, seconds, samples), the one that stands furthest over its own background at each bin."""
    power = signal.periodogram(seconds, window="hann", detrend=False)[1].mean(axis=1)
    around = power.take(bins[:, None] + np.arange(-12, 13), axis=1, mode="clip")
    return np.asarray((around[..., 11:14].mean(axis=2) - np.median(around, axis=2)).argmax(axis=0))
