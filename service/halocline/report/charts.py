"""The figures of a report's page that run along time or frequency, each as a WebP image."""

import io
from datetime import UTC, datetime

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from halocline.arrays import Floats
from halocline.offline import plot
from halocline.passive.level_meter import PERCENTILES, Minute, band_percentiles_db, long_term_average_db, unit_of
from halocline.picture import Contact
from halocline.report.findings import Findings, approach
from halocline.sonar import demon, levels, lofar

WIDTH_IN = 10.0
DPI = 160
COLOURS = {
    "surface": plot.COLOURS["surface"],
    "dark": "#222222",
    "underwater": plot.COLOURS["underwater"],
    "uncertain": "#9aa0a8",
}
"""By the kind of passage. They differ in lightness too, for a page that is printed in grey."""
QUIET = "#c9cdd3"
COLUMNS = 720
"""Of a long-term spectral average, at most."""
STRIPES = 90
"""With more files than this, it does not show the rests between them."""
DETAIL_S = 3
"""A short mission's columns. Each holds two of the level meter's windows."""
NAMED_ROWS = 24
"""With more passages than this, the timeline counts them and does not name them."""
DAY_S = 86_400
UNITS_S = {"day": DAY_S, "h": 3600, "min": 60}
BIN_S = (600, 3600, 6 * 3600, DAY_S, 7 * DAY_S, 30 * DAY_S)
MOST_BINS = 62


def canvas(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), layout="constrained")


def image(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(which="both", labelsize=9)
    file = io.BytesIO()
    figure.savefig(file, format="webp", dpi=DPI, pil_kwargs={"quality": 85, "method": 2})
    return file.getvalue()


def drawable(name: str) -> str:
    """The bundled font has few letters beyond Latin ones, and a dollar sign would begin a formula."""
    return "".join(each if " " <= each < "\u0180" and each.isprintable() and each != "$" else "?" for each in name[:28])


def legend(axes: Axes, colours: dict[str, str]) -> None:
    patches = [Patch(color=colour, label=label) for label, colour in colours.items()]
    axes.legend(
        handles=patches, loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False, borderaxespad=0, fontsize=9
    )


def spectral_average(found: Findings, detail: list[Minute]) -> bytes:
    """With the passages above it, and below it when there was sound and AIS. `detail` replaces the minutes."""
    log = found.log
    figure = canvas(WIDTH_IN, 4.6)
    marks, average, feeds = figure.subplots(3, sharex=True, height_ratios=[1.5, 7, 0.9])
    kinds = [kind for kind in COLOURS if any(each.kind == kind for each in found.passages)]
    least_s = (log.last - log.first) / 900
    spans = {kind: [(each.first, each.last) for each in found.passages if each.kind == kind] for kind in kinds}
    _lanes(marks, {kind: (np.array(spans[kind]), COLOURS[kind]) for kind in kinds}, least_s)
    _lanes(feeds, {"sound": (log.sound.edges, "#6b7280"), "AIS": (found.traffic.covered.edges, "#6b7280")}, 0)

    # A column is no shorter than the recorder's usual cycle, so that its rests leave no stripes.
    cycle_s = float(np.median(np.diff(log.sound.edges[:, 0]))) if len(log.sound.edges) > STRIPES else 60
    columns = int(np.clip((log.last - log.first) / (DETAIL_S if detail else cycle_s), 1, COLUMNS))
    density_db = long_term_average_db(detail or log.minutes, log.first, log.last, columns)
    low_db, high_db = np.nanpercentile(density_db, [1, 99.8])
    edges = _days(np.linspace(log.first, log.last, columns + 1)), levels.edges_hz(density_db.shape[1])
    mesh = average.pcolormesh(*edges, density_db.T, cmap="viridis", vmin=max(low_db, high_db - 70), vmax=high_db)
    figure.colorbar(mesh, ax=average, pad=0.01, label=f"{unit_of(log.calibrated)}{'²' * log.calibrated}/Hz")
    average.set(yscale="log", ylabel="Frequency (Hz)", facecolor="#f1f2f4")
    average.yaxis.set_major_formatter("{x:,g}")
    _time_axis(feeds, log.first, log.last)
    return image(figure)


def timeline(found: Findings) -> bytes:
    """Each passage by name, or their number in each step of time; and their bearings, if they have any."""
    passages = found.passages
    named = len(passages) <= NAMED_ROWS
    heights = [0.25 * len(passages) + 0.3 if named else 2.2, *[2.4] * any(each.bearings for each in passages)]
    figure = canvas(WIDTH_IN, sum(heights) + 0.8)
    axes = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    first, last = _bars(axes[0], found) if named else _counts(axes[0], found)
    legend(axes[0], {kind: colour for kind, colour in COLOURS.items() if any(each.kind == kind for each in passages)})
    for bearings in axes[1:]:
        for passage in (each for each in passages if each.bearings):
            times, bearings_deg = np.array(passage.bearings).T
            bearings.plot(_days(times), bearings_deg, ".", color=COLOURS[passage.kind], markersize=6 if named else 1.5)
            if named:
                start = _days(times[0]), bearings_deg[0]
                bearings.annotate(str(passage.number), start, (0, 5), textcoords="offset points", ha="center")
        bearings.set(ylim=(0, 360), yticks=range(0, 361, 90), ylabel="True bearing (°)")
        bearings.grid(axis="y", color="#e5e7eb")
    _time_axis(axes[-1], first, last)
    return image(figure)


def percentiles(found: Findings) -> bytes:
    figure = canvas(WIDTH_IN, 2.9)
    axes = figure.subplots()
    bands_db = band_percentiles_db(found.log.minutes)
    centres_hz = levels.centres_hz(bands_db.shape[1])
    for row, shade in (0, "#d6e6f2"), (1, "#9cc3df"):
        label = f"{PERCENTILES[row]}% to {PERCENTILES[-1 - row]}% of minutes"
        axes.fill_between(centres_hz, bands_db[row], bands_db[-1 - row], color=shade, linewidth=0, label=label)
    axes.plot(centres_hz, bands_db[2], ".-", color=COLOURS["surface"], label="median")
    axes.set(
        xscale="log", xlim=centres_hz[[0, -1]], xlabel="Decidecade band (Hz)", ylabel=unit_of(found.log.calibrated)
    )
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(color="#e5e7eb")
    axes.set_axisbelow(True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0, fontsize=9)
    return image(figure)


def grams(times_s: Floats, lofar_db: Floats, demon_db: Floats, contact: Contact) -> bytes:
    """LOFAR and DEMON, each of the shape (times, bins), with the contact's tonals and shaft rate marked."""
    figure = canvas(WIDTH_IN, 2.7)
    lines, beats = figure.subplots(1, 2, width_ratios=[3, 2])
    edges_s = np.append(times_s[0] - 1, times_s) - (times_s[0] - 1)
    grid = lofar.axis(lofar_db.shape[1] * lofar.STEP_HZ)
    edges_hz = (np.append(grid.starts, grid.bins) - 0.5) * lofar.STEP_HZ
    plot.gram(lines, edges_s, edges_hz, grid.peak(lofar_db).T, contact["tonals_hz"])
    edges_hz = (np.append(demon.GRID.starts, demon.GRID.bins) - 0.5) * demon.STEP_HZ
    shaft_hz = [contact["shaft_hz"]] if contact["shaft_hz"] else []
    mesh = plot.gram(beats, edges_s, edges_hz, demon.GRID.peak(demon_db).T, shaft_hz, lowest_hz=1)
    figure.colorbar(mesh, ax=beats, label="dB over the background")
    lines.set_title("LOFAR", loc="left", fontsize=10)
    beats.set_title("DEMON", loc="left", fontsize=10)
    beats.set_ylabel("Modulation (Hz)")
    for axes in lines, beats:
        axes.set_xlabel("Time (s)")
    return image(figure)


def _bars(axes: Axes, found: Findings) -> tuple[float, float]:
    """A row for each passage, solid while there was sound, with a mark at its closest approach."""
    log = found.log
    for row, passage in enumerate(found.passages):
        colour = COLOURS[passage.kind]
        whole = np.array([[passage.first, passage.last]])
        _stripe(axes, row, whole, colour, 0, alpha=0.3)
        _stripe(axes, row, log.sound.edges.clip(passage.first, passage.last) if log.sound else whole, colour, 0)
        if nearest := approach(passage):
            axes.plot(_days(nearest.closest.time), row, "D", color="white", markeredgecolor="black", markersize=6)
    axes.set_yticks(range(len(found.passages)), [drawable(each.title) for each in found.passages])
    axes.set_ylim(len(found.passages) - 0.4, -0.6)
    return log.first, log.last


def _counts(axes: Axes, found: Findings) -> tuple[float, float]:
    log = found.log
    step_s = next((each for each in BIN_S if (log.last - log.first) / each <= MOST_BINS), BIN_S[-1])
    edges = np.arange(log.first // step_s * step_s, log.last + step_s, step_s)
    starts = [_days(np.array([each.first for each in found.passages if each.kind == kind])) for kind in COLOURS]
    axes.hist(starts, _days(edges).tolist(), stacked=True, color=list(COLOURS.values()), rwidth=0.85)
    axes.set_ylabel(f"Passages in {duration(step_s)}")
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    return edges[0], edges[-1]


def duration(seconds: float) -> str:
    """In the largest unit that it fills three times, or a whole number of times."""
    seconds = round(seconds)
    fitting = ((unit, size_s) for unit, size_s in UNITS_S.items() if seconds >= (3 if seconds % size_s else 1) * size_s)
    unit, size_s = next(fitting, ("s", 1))
    count = round(seconds / size_s, 0 if unit == "min" else 1)
    return f"{count:,g} {unit}{'s' * (unit == 'day' and count != 1)}"


def _lanes(axes: Axes, lanes: dict[str, tuple[Floats, str]], least_s: float) -> None:
    for row, (spans, colour) in enumerate(lanes.values()):
        _stripe(axes, row, spans, colour, least_s)
    axes.set_yticks(range(len(lanes)), list(lanes))
    axes.set_ylim(max(len(lanes), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _stripe(axes: Axes, row: int, spans: Floats, colour: str, least_s: float, alpha: float = 1.0) -> None:
    bars = [(float(_days(first)), max(last - first, least_s) / DAY_S) for first, last in spans if last > first]
    axes.broken_barh(bars, (row - 0.35, 0.7), facecolor=colour, alpha=alpha, linewidth=0, snap=False)


def _days(times: Floats | float) -> Floats:
    """Matplotlib's measure of time."""
    return np.asarray(np.asarray(times) / DAY_S + dates.date2num(datetime(1970, 1, 1, tzinfo=UTC)))


def _time_axis(axes: Axes, first: float, last: float) -> None:
    locator = dates.AutoDateLocator(tz=UTC, minticks=4, maxticks=12)
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    zeros = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, UTC, formats, None, zeros, show_offset=False))
    axes.set(xlim=_days(np.array([first, max(last, first + 10)])), xlabel="UTC")
