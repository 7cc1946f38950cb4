"""Draws a result: the LOFAR gram, DEMON with the shaft's harmonics, and belief over time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from halocline.arrays import Floats
from halocline.offline.classify_file import FileClassification, Reading
from halocline.picture import LABELS
from halocline.sonar import propeller
from halocline.sonar.spectra import Features

MOST_COLUMNS = 600
"""A longer file has several seconds in each column."""
LOWEST_HZ = 10
COLOURS = {"surface": "#0072b2", "underwater": "#d55e00", "uncertain": "#b8bcc2"}
MARK = "#009e73"


class Sheet:
    """Gathers a file's seconds into columns."""

    def __init__(self, duration_s: float) -> None:
        self._column_s = int(duration_s // MOST_COLUMNS) + 1
        self._columns: list[Floats] = []
        self._seconds = 0
        self._edges_hz: Floats = np.zeros(0)

    def add(self, features: Features, belief: Floats) -> None:
        if self._seconds % self._column_s == 0:
            self._columns.append(np.zeros(len(belief) + len(features.grid.starts)))
            self._edges_hz = (np.append(features.grid.starts, features.grid.bins) - 0.5) * features.lofar_step_hz
        self._columns[-1] += np.append(belief, features.grid.peak(features.lofar_db[0]))
        self._seconds += 1

    def save(self, result: FileClassification, name: str, path: Path) -> None:
        edges_s = np.minimum(np.arange(len(self._columns) + 1) * self._column_s, self._seconds)
        means = np.array(self._columns).T / np.diff(edges_s)
        unit, unit_s = ("h", 3600) if self._seconds > 10_800 else ("min", 60) if self._seconds > 300 else ("s", 1)
        figure = Figure(figsize=(11, 9), layout="constrained")
        lofar, belief, demon = figure.subplots(3, height_ratios=[3, 1, 2])
        shares = ", ".join(f"{label} {share:.2f}" for label, share in zip(LABELS, result.belief, strict=True))
        figure.suptitle(f"{name}\n{result.label.upper()}: {shares}", parse_math=False)
        _lofar(lofar, edges_s / unit_s, self._edges_hz, means[len(LABELS) :], result.tonals_hz)
        belief.sharex(lofar)
        _belief(belief, edges_s / unit_s, means[: len(LABELS)])
        belief.set_xlabel(f"Time ({unit})")
        _demon(demon, result.reading)
        figure.savefig(path, dpi=110)


def gram(
    axes: Axes,
    times: Floats,
    edges_hz: Floats,
    level_db: Floats,
    marked_hz: Sequence[float],
    lowest_hz: float = LOWEST_HZ,
) -> QuadMesh:
    """`level_db` is over the background, and has the shape (frequencies, times)."""
    mesh = axes.pcolormesh(times, edges_hz.clip(lowest_hz / 10), level_db, cmap="gray_r", vmin=2, vmax=18)
    axes.set(yscale="log", ylim=(lowest_hz, edges_hz[-1]), ylabel="Frequency (Hz)")
    axes.yaxis.set_major_formatter("{x:,g}")
    shown_hz = [hz for hz in marked_hz if lowest_hz <= hz <= edges_hz[-1]]
    axes.plot([times[-1]] * len(shown_hz), shown_hz, "<", color=MARK, clip_on=False, in_layout=False)
    return mesh


def _lofar(axes: Axes, times: Floats, edges_hz: Floats, level_db: Floats, tonals_hz: tuple[float, ...]) -> None:
    mesh = gram(axes, times, edges_hz, level_db, tonals_hz)
    axes.figure.colorbar(mesh, cax=axes.inset_axes((1.015, 0, 0.015, 1)), label="dB over the background")
    listed = ", ".join(f"{hz:g}" for hz in tonals_hz)
    axes.set_title(f"LOFAR: tonals at {listed} Hz" if tonals_hz else "LOFAR: no steady tonals", loc="left")


def _belief(axes: Axes, times: Floats, belief: Floats) -> None:
    steps = np.append(belief, belief[:, -1:], axis=1)
    axes.stackplot(times, steps, step="post", labels=LABELS, colors=[COLOURS[label] for label in LABELS])
    axes.set(ylim=(0, 1), xlim=(0, times[-1]))
    axes.set_title("Belief", loc="left")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=len(LABELS), frameon=False, borderaxespad=0)


def _demon(axes: Axes, reading: Reading) -> None:
    axes.set(xlabel="Modulation (Hz)", ylabel="Amplitude over the background")
    if reading.seconds:
        power = propeller.lines(reading.envelopes, reading.seconds).max(axis=0)
        axes.plot(propeller.AXIS_HZ, np.sqrt(power), color="#222", linewidth=0.9)
    axes.set_ylim(0, max(4, axes.get_ylim()[1]))
    if reading.shaft_hz is None:
        axes.set(xscale="log", xlim=propeller.AXIS_HZ[[0, -1]])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(f"DEMON of the last {reading.seconds} s: no shaft rate is sure", loc="left")
        return
    orders = np.arange(1, 15)
    for order in orders[orders * reading.shaft_hz < propeller.AXIS_HZ[-1]]:
        blade_rate = reading.blades and order % reading.blades == 0
        axes.axvline(order * reading.shaft_hz, color=MARK, linestyle="-" if blade_rate else ":", alpha=0.7, zorder=1)
    axes.set_xlim(0, min((orders[-1] + 0.5) * reading.shaft_hz, propeller.AXIS_HZ[-1]))
    blades = f", {reading.blades} blades (solid lines)" if reading.blades else ""
    shaft = f"shaft {reading.shaft_hz:g} Hz, or {60 * reading.shaft_hz:.0f} rpm"
    axes.set_title(f"DEMON of {reading.seconds} s: {shaft}{blades}", loc="left")
