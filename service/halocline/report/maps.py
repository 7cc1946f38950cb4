"""The figures of a report's page that show distance: the map, and how far ships were heard."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from halocline.arrays import Floats
from halocline.coastline.outline import Coastline
from halocline.geodesy import inverse
from halocline.offline.plot import MARK
from halocline.report.charts import COLOURS, NAMED_ROWS, QUIET, canvas, drawable, image, legend
from halocline.report.findings import Findings, closest_recorded, furthest_m
from halocline.report.passage import Passage
from halocline.report.tracks import own_track, passage_track, unheard_track

RANGE_EDGES_KM = (0, 0.5, 1, 2, 4, 8, 16, 40)
LEAST_REACH_KM = 1.0
MARGIN = 1.15
COAST = "#a58b5b"


def plan(found: Findings, near_m: float, coastline: Coastline | None) -> bytes:
    """Kilometres about the middle of the platform's track, on which ranges and bearings from there are true."""
    log = found.log
    own = own_track(log)
    lat, lon = own[1:, own.shape[1] // 2]

    def projected_km(lats: Floats, lons: Floats) -> Floats:
        """Rows of east and north."""
        range_m, bearing_deg = inverse(lat, lon, lats, lons)
        return np.asarray(range_m / 1000 * _towards(bearing_deg))

    few = len(found.passages) <= NAMED_ROWS
    own_km = projected_km(*own[1:])
    tracks_km = {each: projected_km(*passage_track(each)[1:]) for each in found.passages}
    near = [each for each in found.unheard if each.closest.range_m <= near_m]
    unheard_km = [projected_km(*unheard_track(each, log)[1:]) for each in near]
    ranges_km = [np.hypot(*each) for each in (*tracks_km.values(), *unheard_km) if each.size] or [np.zeros(1)]
    # Of many tracks, the near ones matter. Their far ends would hide them.
    shown_km = max(map(max, ranges_km)) if few else np.median([max(each) for each in ranges_km]) / 2
    reach_km = MARGIN * max(shown_km, abs(own_km).max(), LEAST_REACH_KM)

    figure = canvas(5.6, 5.6)
    axes = figure.subplots()
    for shape in coastline.around(lat, lon, 1200 * reach_km) if coastline else ():
        for part in map(np.array, shape["parts"]):
            axes.plot(*projected_km(part[:, 1], part[:, 0]), color=COAST, linewidth=1.2)
    for track_km in unheard_km:
        axes.plot(*track_km, ".-" if few else "-", color=QUIET, linewidth=1.2 if few else 0.6, markevery=[-1])
    for passage, track_km in tracks_km.items():
        if track_km.size:
            _track(axes, passage, track_km, "o-" if few or track_km.shape[1] == 1 else "-", few)
        elif passage.bearings and (few or passage.kind != "uncertain"):
            time, bearing_deg = passage.bearings[len(passage.bearings) // 2]
            start_km = projected_km(*log.path.at(np.array([time])))
            _track(axes, passage, start_km + _towards(np.array([bearing_deg])) * [0, 0.8 * reach_km], ":", few)
    axes.plot(*own_km, "^-", color=MARK, linewidth=2, markevery=[-1], markersize=10, markeredgecolor="white", zorder=5)
    square = -reach_km, reach_km
    axes.set(aspect="equal", xlim=square, ylim=square, xlabel="East (km)", ylabel="North (km)")
    axes.grid(color="#eef0f2")
    axes.set_axisbelow(True)
    drawn = {each.kind: COLOURS[each.kind] for each in found.passages if tracks_km[each].size or each.bearings}
    legend(axes, drawn | ({"not heard": QUIET} if near else {}))
    return image(figure)


def _towards(bearing_deg: Floats) -> Floats:
    return np.array([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))])


def _track(axes: Axes, passage: Passage, track_km: Floats, style: str, few: bool) -> None:
    """Of a few, each has its name at its end, on the side towards the middle."""
    colour = COLOURS[passage.kind]
    width, alpha = (1.8, 1.0) if few else (0.6, 0.4)
    axes.plot(*track_km, style, color=colour, linewidth=width, alpha=alpha, markevery=[-1], markersize=4)
    if few:
        east_km, north_km = track_km[:, -1]
        side, across = ("right", -4) if east_km > 0 else ("left", 4)
        text = drawable(passage.title)
        axes.annotate(text, (east_km, north_km), (across, 6), textcoords="offset points", ha=side, size=9, color=colour)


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
