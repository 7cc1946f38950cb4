"""The figures of a report's page that show distance: the map, and how far ships were heard."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from halocline.arrays import Complexes, Floats
from halocline.geodesy import inverse
from halocline.report.charts import COLOURS, NAMED_ROWS, QUIET, canvas, drawable, image, legend
from halocline.report.findings import Findings, closest_recorded, furthest_m
from halocline.report.passage import Passage
from halocline.report.tracks import own_track, passage_track, unheard_track

RANGE_EDGES_KM = (0, 0.5, 1, 2, 4, 8, 16, 40)
LEAST_REACH_KM = 1.0
MARGIN = 1.15


def plan(found: Findings, near_m: float) -> bytes:
    """Kilometres about the platform's mean position, on which ranges and bearings from there are true."""
    log = found.log
    own = own_track(log)
    centre = own[1:, own.shape[1] // 2]

    def projected_km(track: Floats) -> Complexes:
        """East + i north."""
        range_m, bearing_deg = inverse(*centre, *track[1:])
        return np.asarray(range_m / 1000 * np.exp(1j * np.radians(90 - bearing_deg)))

    figure = canvas(5.6, 5.6)
    axes = figure.subplots()
    own_km = projected_km(own)
    tracks_km = {each: projected_km(passage_track(each)) for each in found.passages}
    unheard_km = [projected_km(unheard_track(each, log)) for each in found.unheard if each.closest.range_m <= near_m]
    ends_km = [abs(each).max() for each in (*tracks_km.values(), *unheard_km) if len(each)] or [0]
    reach_km = MARGIN * max(
        np.percentile(ends_km, 100 if len(ends_km) <= NAMED_ROWS else 90), abs(own_km).max(), LEAST_REACH_KM
    )

    few = len(found.passages) <= NAMED_ROWS
    for track_km in unheard_km:
        axes.plot(
            track_km.real,
            track_km.imag,
            color=QUIET,
            linewidth=1.2 if few else 0.6,
            marker="." if few else "",
            markevery=[-1],
        )
    for passage, track_km in tracks_km.items():
        if len(track_km):
            _track(axes, passage, track_km, few)
        elif passage.bearings and (few or passage.kind != "uncertain"):
            time, bearing_deg = passage.bearings[len(passage.bearings) // 2]
            start_km = projected_km(np.array([[time], *log.path.at(np.array([time]))]))
            ray_km = start_km + np.array([0, 0.8 * reach_km]) * np.exp(1j * np.radians(90 - bearing_deg))
            _track(axes, passage, ray_km, few, ":")
    axes.plot(
        own_km.real,
        own_km.imag,
        color="#009e73",
        linewidth=2,
        marker="^",
        markevery=[-1],
        markersize=10,
        markeredgecolor="white",
        zorder=5,
    )
    axes.set(
        aspect="equal", xlim=(-reach_km, reach_km), ylim=(-reach_km, reach_km), xlabel="East (km)", ylabel="North (km)"
    )
    axes.grid(color="#eef0f2")
    axes.set_axisbelow(True)
    drawn = {each.kind for each, track_km in tracks_km.items() if len(track_km) or each.bearings}
    legend(
        axes, {kind: COLOURS[kind] for kind in COLOURS if kind in drawn} | ({"not heard": QUIET} if unheard_km else {})
    )
    return image(figure)


def _track(axes: Axes, passage: Passage, track_km: Complexes, few: bool, style: str = "-") -> None:
    colour = COLOURS[passage.kind]
    marker = "o" if style == "-" and (few or len(track_km) == 1) else ""
    weight = {"linewidth": 1.8} if few else {"linewidth": 0.6, "alpha": 0.5}
    axes.plot(
        track_km.real,
        track_km.imag,
        linestyle=style,
        color=colour,
        marker=marker,
        markevery=[-1],
        markersize=4,
        **weight,
    )
    if few:
        end = track_km[-1]
        side = -1 if end.real > 0 else 1
        text = drawable(passage.title) if passage.vessel else str(passage.number)
        options = {"textcoords": "offset points", "ha": "right" if side < 0 else "left", "fontsize": 9, "color": colour}
        axes.annotate(text, (end.real, end.imag), (4 * side, 5), **options)


def hearing(found: Findings) -> bytes:
    """The AIS vessels under way that were heard and not, by their nearest; and the furthest that each was heard."""
    log = found.log
    named = [(each, each.transit) for each in found.passages if each.vessel and each.transit]
    nearest = (closest_recorded(log, transit, log.first, log.last) for _, transit in named)
    heard_km = [each.range_m / 1000 for each in nearest if each]
    moving = [
        each for each in found.unheard if each.recorded and each.transit.speeds_kn(np.array(each.recorded.time)) >= 1
    ]
    unheard_km = [each.recorded.range_m / 1000 for each in moving if each.recorded]
    furthest_km = [(furthest_m(passage) or 0) / 1000 for passage, _ in named]

    figure = canvas(4.4, 5.6)
    by_nearest, by_furthest = figure.subplots(2)
    labels = [f"{edge:g}" for edge in RANGE_EDGES_KM]
    places = np.arange(len(labels) - 1) + 0.5
    heard, unheard, furthest = (np.histogram(each, RANGE_EDGES_KM)[0] for each in (heard_km, unheard_km, furthest_km))
    by_nearest.bar(places, heard, 0.9, color=COLOURS["surface"])
    bars = by_nearest.bar(places, unheard, 0.9, heard, color=QUIET)
    shares = [f"{own / total:.0%}" if total else "" for own, total in zip(heard, heard + unheard, strict=True)]
    by_nearest.bar_label(bars, shares, fontsize=8, padding=1)
    legend(by_nearest, {"heard": COLOURS["surface"], "not heard": QUIET})
    by_furthest.bar(places, furthest, 0.9, color=COLOURS["surface"])
    titles = "Nearest while there was sound (km)", "Furthest at which it was heard (km)"
    for axes, title, most in zip(
        (by_nearest, by_furthest), titles, ((heard + unheard).max(), furthest.max()), strict=True
    ):
        axes.set_xticks(range(len(labels)), labels)
        axes.set(xlabel=title, ylabel="AIS vessels under way" if axes is by_nearest else "Named passages")
        axes.set_ylim(0, 1.12 * max(most, 1))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    return image(figure)
